package jdk.internal.misc;

import java.io.InvalidClassException;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Array;
import java.lang.reflect.ClassFileFormatVersion;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import jdk.internal.vm.annotation.ForceInline;

/** The code of the methods and the checks that JEP 401 adds to the stock classes, which are made to call it. */
public final class ValueObjects {
    private static final int ACC_IDENTITY = 0x0020;
    private static final int ACC_STRICT_INIT = 0x0800;

    private ValueObjects() {}

    public static native boolean isValue(Class<?> type);

    public static native boolean isStrictInit(Field field);

    public static native boolean declaresStrictInstanceField(Class<?> type);

    public static native boolean hasReferenceFields(Class<?> type);

    private static native boolean isFlat(Field field);

    public static native boolean isNullRestricted(Field field);

    public static native boolean isFlatArray(Object[] array);

    public static native boolean isNullRestrictedArray(Object[] array);

    public static native boolean isTearingArray(Object[] array);

    // These take a concrete value class, and a first value for every element that the array admits.

    public static native Object[] newNullRestrictedAtomicArray(Class<?> component, int length, Object initial);

    public static native Object[] newNullRestrictedNonAtomicArray(Class<?> component, int length, Object initial);

    public static native Object[] newReferenceArray(Class<?> component, int length, Object initial);

    /** With the class and the layout of {@code model}. The caller must set the elements that may not be null. */
    public static native Object[] newArrayLike(Object[] model, int length);

    public static Object[] newWorkArray(int length, Object[] sorted) {
        Class<?> component = sorted.getClass().getComponentType();
        return isValue(component) ? (Object[]) Array.newInstance(component, length) : new Object[length];
    }

    public static boolean isFlatField(Unsafe unsafe, Field field) {
        return isFlat(field);
    }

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

    // The library reads class files before it can make a lambda, so what AccessFlag calls has none.

    public static Set<AccessFlag.Location> locationsOf(int flag) {
        return flag == ACC_IDENTITY ? Set.of(AccessFlag.Location.CLASS, AccessFlag.Location.INNER_CLASS) : Set.of(AccessFlag.Location.FIELD);
    }

    /** No earlier class file format has the new flags. */
    public static List<Map.Entry<ClassFileFormatVersion, Set<AccessFlag.Location>>> flagHistory() {
        return List.of(Map.entry(ClassFileFormatVersion.RELEASE_24, Set.of()));
    }

    public static AccessFlag[] withFlag(AccessFlag[] flags, AccessFlag another) {
        AccessFlag[] all = Arrays.copyOf(flags, flags.length + 1);
        all[flags.length] = another;
        return all;
    }

    /** The bits that the {@code AccessFlag.Location} of this name admits. */
    public static int admittedFlags(int stock, String location) {
        return stock | (location.equals("INNER_CLASS") ? ACC_IDENTITY : location.equals("FIELD") ? ACC_STRICT_INIT : 0);
    }

    /** A class has identity whatever its class file's version says of the bit. */
    public static Set<AccessFlag> accessFlags(Class<?> type) {
        boolean isNested = type.isMemberClass() || type.isLocalClass() || type.isAnonymousClass() || type.isArray();
        AccessFlag.Location location = isNested ? AccessFlag.Location.INNER_CLASS : AccessFlag.Location.CLASS;
        return AccessFlag.maskToAccessFlags(type.getModifiers() & location.flagsMask(), location);
    }

    /** {@code Modifier.toString} takes the bit of a strict field for {@code strictfp}. */
    public static int sourceModifiers(int modifiers) {
        return modifiers & ~ACC_STRICT_INIT;
    }

    /** Reading a stream sets fields after construction. A record goes through its constructor, and a box is trusted to. */
    public static void checkSerialForm(ObjectStreamClass form) throws InvalidClassException {
        Class<?> type = form.forClass();
        if (type.isRecord() || type.getClassLoader() == null && type.getPackageName().equals("java.lang")) {
            return;
        }
        boolean isRefused = isValue(type);
        for (Class<?> holder = type; Serializable.class.isAssignableFrom(holder); holder = holder.getSuperclass()) {
            isRefused |= declaresStrictInstanceField(holder);
        }
        if (isRefused) {
            throw new InvalidClassException(type.getName(), "a value class or a class with strict fields needs writeReplace");
        }
    }
}
