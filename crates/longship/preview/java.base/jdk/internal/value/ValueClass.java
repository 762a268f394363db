package jdk.internal.value;

import java.lang.reflect.Array;
import java.lang.reflect.Modifier;
import jdk.internal.misc.ValueObjects;

/** The part of OpenJDK's internal API for value classes that needs no null-restricted storage. */
public final class ValueClass {
    private ValueClass() {}

    public static boolean isConcreteValueClass(Class<?> type) {
        return ValueObjects.isValue(type) && !Modifier.isAbstract(type.getModifiers());
    }

    public static boolean isFlatArray(Object[] array) {
        return ValueObjects.isFlatArrayClass(array.getClass());
    }

    /** The same as {@code new V[length]}. */
    public static Object[] newNullableAtomicArray(Class<?> componentType, int length) {
        if (!isConcreteValueClass(componentType)) {
            throw new IllegalArgumentException(componentType.getName() + " is not a concrete value class");
        }
        return (Object[]) Array.newInstance(componentType, length);
    }
}
