package jdk.internal.value;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import jdk.internal.misc.ValueObjects;

/** The internal API by which a program chooses how values are stored, and finds out. */
public final class ValueClass {
    private ValueClass() {}

    public static boolean isConcreteValueClass(Class<?> type) {
        return ValueObjects.isValue(type) && !Modifier.isAbstract(type.getModifiers());
    }

    /** Whether a variable of this type can hold a value object. */
    public static boolean isValueObjectCompatible(Class<?> type) {
        return type == Object.class || type.isInterface() || ValueObjects.isValue(type);
    }

    /** Whether it is a primitive type, or a concrete value class whose flat values hold no reference. */
    public static boolean hasBinaryPayload(Class<?> type) {
        return type.isPrimitive() || isConcreteValueClass(type) && !ValueObjects.hasReferenceFields(type);
    }

    /** Inherited ones count. */
    public static boolean hasStrictInstanceField(Class<?> type) {
        Class<?> parent = type.getSuperclass();
        return ValueObjects.declaresStrictInstanceField(type) || parent != null && hasStrictInstanceField(parent);
    }

    public static boolean isNullRestrictedField(Field field) {
        return ValueObjects.isNullRestricted(field);
    }

    public static boolean isFlatArray(Object[] array) {
        return ValueObjects.isFlatArray(array);
    }

    public static boolean isNullRestrictedArray(Object[] array) {
        return ValueObjects.isNullRestrictedArray(array);
    }

    /** Whether a racing read of an element always gives a value that was stored. */
    public static boolean isAtomicArray(Object[] array) {
        return !ValueObjects.isTearingArray(array);
    }

    /** The same as {@code new V[length]}. */
    public static Object[] newNullableAtomicArray(Class<?> componentType, int length) {
        return (Object[]) Array.newInstance(concrete(componentType), length);
    }

    public static Object[] newNullRestrictedAtomicArray(Class<?> componentType, int length, Object initVal) {
        return ValueObjects.newNullRestrictedAtomicArray(componentType, length, instanceOf(componentType, initVal));
    }

    /** It is atomic all the same, unless the class is loosely consistent. */
    public static Object[] newNullRestrictedNonAtomicArray(Class<?> componentType, int length, Object initVal) {
        return ValueObjects.newNullRestrictedNonAtomicArray(componentType, length, instanceOf(componentType, initVal));
    }

    /** An array that is never flat. */
    public static Object[] newReferenceArray(Class<?> componentType, int length) {
        return ValueObjects.newReferenceArray(concrete(componentType), length, null);
    }

    public static Object[] copyOfSpecialArray(Object[] array, int newLength) {
        if (newLength < 0) {
            throw new NegativeArraySizeException(Integer.toString(newLength));
        }
        return copyOfRangeSpecialArray(array, 0, newLength);
    }

    /** As {@code Arrays.copyOfRange}, but the copy has the array's layout. A null-restricted one cannot be padded. */
    public static Object[] copyOfRangeSpecialArray(Object[] array, int from, int to) {
        if (from < 0 || from > array.length) {
            throw new ArrayIndexOutOfBoundsException("source index " + from + " out of bounds for length " + array.length);
        }
        if (from > to) {
            throw new IllegalArgumentException(from + " > " + to);
        }
        if (to > array.length && isNullRestrictedArray(array)) {
            throw new IllegalArgumentException("a copy of a null-restricted array cannot go past its end");
        }
        Object[] copy = ValueObjects.newArrayLike(array, to - from);
        System.arraycopy(array, from, copy, 0, Math.min(to, array.length) - from);
        return copy;
    }

    private static Class<?> concrete(Class<?> type) {
        if (!isConcreteValueClass(type)) {
            throw new IllegalArgumentException(type.getName() + " is not a concrete value class");
        }
        return type;
    }

    private static Object instanceOf(Class<?> type, Object value) {
        if (concrete(type) != value.getClass()) {
            throw new IllegalArgumentException("a " + value.getClass().getName() + " is no " + type.getName());
        }
        return value;
    }
}
