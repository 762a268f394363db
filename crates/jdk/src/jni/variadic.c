/* The JNI functions that take `...` or a va_list. Each gathers its arguments into an array, and calls the function that
 * takes one. The table has each such family in adjacent slots: variadic, va_list, array. */

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_PARAMETERS = 255 };
enum { NEW_OBJECT = 28, CALL = 34, CALL_NONVIRTUAL = 64, CALL_STATIC = 114 };

typedef void *Pointer;
typedef void (*Function)(void);
typedef const Function *const *Env;
typedef union {
    int64_t integer;
    float single;
    double wide;
    Pointer reference;
} Value;

/* Writes the first character of each parameter's descriptor, with L for any reference, and returns their number. */
static size_t (*parameter_kinds)(Pointer method, char kinds[MAX_PARAMETERS]);

static void gather(Pointer method, va_list arguments, Value *values) {
    char kinds[MAX_PARAMETERS];
    size_t count = parameter_kinds(method, kinds);
    for (size_t i = 0; i < count; i++) {
        /* C has promoted what is narrower than int, and float. */
        switch (kinds[i]) {
        case 'J': values[i].integer = va_arg(arguments, int64_t); break;
        case 'F': values[i].integer = 0; values[i].single = (float)va_arg(arguments, double); break;
        case 'D': values[i].wide = va_arg(arguments, double); break;
        case 'L': values[i].reference = va_arg(arguments, Pointer); break;
        default: values[i].integer = va_arg(arguments, int); break;
        }
    }
}

#define EXPAND(...) __VA_ARGS__

/* `keep` declares `result` from the expression after it, and is how void differs from the other types. */
#define FAMILY(name, slot, type, keep, result, targets, target_names)                                                  \
    static type name##_list(Env env, EXPAND targets, Pointer method, va_list arguments) {                              \
        Value values[MAX_PARAMETERS];                                                                                  \
        gather(method, arguments, values);                                                                             \
        typedef type (*TakesArray)(Env, EXPAND targets, Pointer, const Value *);                                       \
        keep((TakesArray)(*env)[slot + 2])(env, EXPAND target_names, method, values);                                  \
        return result;                                                                                                 \
    }                                                                                                                  \
    static type name(Env env, EXPAND targets, Pointer method, ...) {                                                   \
        va_list arguments;                                                                                             \
        va_start(arguments, method);                                                                                   \
        keep name##_list(env, EXPAND target_names, method, arguments);                                                 \
        va_end(arguments);                                                                                             \
        return result;                                                                                                 \
    }

#define RESULT_TYPES(each)                                                                                             \
    each(0, Pointer, Pointer value =, value)                                                                           \
    each(1, uint8_t, uint8_t value =, value)                                                                           \
    each(2, int8_t, int8_t value =, value)                                                                             \
    each(3, uint16_t, uint16_t value =, value)                                                                         \
    each(4, int16_t, int16_t value =, value)                                                                           \
    each(5, int32_t, int32_t value =, value)                                                                           \
    each(6, int64_t, int64_t value =, value)                                                                           \
    each(7, float, float value =, value)                                                                               \
    each(8, double, double value =, value)                                                                             \
    each(9, void, , )

#define DEFINE_CALLS(index, type, keep, result)                                                                        \
    FAMILY(call_##type, CALL + 3 * index, type, keep, result, (Pointer object), (object))                              \
    FAMILY(call_nonvirtual_##type, CALL_NONVIRTUAL + 3 * index, type, keep, result, (Pointer object, Pointer class),   \
           (object, class))                                                                                            \
    FAMILY(call_static_##type, CALL_STATIC + 3 * index, type, keep, result, (Pointer class), (class))

RESULT_TYPES(DEFINE_CALLS)
FAMILY(new_object, NEW_OBJECT, Pointer, Pointer value =, value, (Pointer class), (class))

#define INSTALL(name, slot)                                                                                            \
    table[slot] = (Function)name;                                                                                      \
    table[slot + 1] = (Function)name##_list;

#define INSTALL_CALLS(index, type, keep, result)                                                                       \
    INSTALL(call_##type, CALL + 3 * index)                                                                             \
    INSTALL(call_nonvirtual_##type, CALL_NONVIRTUAL + 3 * index)                                                       \
    INSTALL(call_static_##type, CALL_STATIC + 3 * index)

void longship_install_variadic_functions(Function *table, size_t (*kinds)(Pointer, char[MAX_PARAMETERS])) {
    parameter_kinds = kinds;
    RESULT_TYPES(INSTALL_CALLS)
    INSTALL(new_object, NEW_OBJECT)
}
