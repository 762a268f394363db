/* The formatted output that the JDK's libraries import from the VM. */

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

/* Unlike vsnprintf, it reports text that did not fit as -1. */
int jio_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
    if ((ptrdiff_t)size <= 0) {
        return -1;
    }
    int length = vsnprintf(buffer, size, format, arguments);
    return length >= 0 && (size_t)length < size ? length : -1;
}

int jio_snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = jio_vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

/* A program that embeds the VM may put its own in its place, before the VM starts. */
int (*longship_vfprintf)(FILE *, const char *, va_list) = vfprintf;

int jio_vfprintf(FILE *file, const char *format, va_list arguments) {
    return longship_vfprintf(file, format, arguments);
}

int jio_fprintf(FILE *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = jio_vfprintf(file, format, arguments);
    va_end(arguments);
    return length;
}
