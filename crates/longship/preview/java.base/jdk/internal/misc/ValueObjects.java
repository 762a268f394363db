package jdk.internal.misc;

import java.io.InvalidClassException;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.util.Objects;
import java.util.function.Supplier;
import jdk.internal.vm.annotation.ForceInline;

/** The code of the methods and the checks that JEP 401 adds to the stock classes, which are made to call it. */
public final class ValueObjects {
    private ValueObjects() {}

    public static native boolean isValue(Class<?> type);

    public static native boolean isStrictInit(Field field);

    public static native boolean isFlatArrayClass(Class<?> type);

    /** Whether the class itself declares one. */
    private static native boolean hasStrictInstanceField(Class<?> type);

    @ForceInline
    public static boolean hasIdentity(Object object) {
        return object != null && !isValue(object.getClass());
    }

    public static <T> T requireIdentity(T object) {
        checkReferent(Objects.requireNonNull(object));
        return object;
    }

    public static <T> T requireIdentity(T object, String message) {
        if (!hasIdentity(Objects.requireNonNull(object, message))) {
            throw new IdentityException(message);
        }
        return object;
    }

    public static <T> T requireIdentity(T object, Supplier<String> message) {
        return hasIdentity(object) ? object : requireIdentity(object, message == null ? null : message.get());
    }

    @ForceInline
    public static void checkReferent(Object referent) {
        if (referent != null && isValue(referent.getClass())) {
            throw new IdentityException(referent.getClass());
        }
    }

    /** Reading a stream sets fields after construction. A record goes through its constructor, and a box is trusted to. */
    public static void checkSerialForm(ObjectStreamClass form) throws InvalidClassException {
        Class<?> type = form.forClass();
        if (type.isRecord() || type.getClassLoader() == null && type.getPackageName().equals("java.lang")) {
            return;
        }
        boolean isRefused = isValue(type);
        for (Class<?> holder = type; Serializable.class.isAssignableFrom(holder); holder = holder.getSuperclass()) {
            isRefused |= hasStrictInstanceField(holder);
        }
        if (isRefused) {
            throw new InvalidClassException(type.getName(), "a value class or a class with strict fields needs writeReplace");
        }
    }
}
