package org.longship.ir.internal;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.longship.ir.Argument;
import org.longship.ir.Arguments;
import org.longship.ir.SetupInfo;

/** Makes the arguments for the calls of one test. */
interface ArgumentSource {
    /** {@code call} counts from 0, and {@code instance} is that of the test class. */
    Object[] next(Object instance, int call) throws ReflectiveOperationException;

    static ArgumentSource of(Method test, Map<String, Method> setups) {
        Arguments arguments = test.getAnnotation(Arguments.class);
        if (arguments == null) {
            Malformed.unless(test.getParameterCount() == 0, "a test with parameters needs @Arguments or a @Run method");
            return (instance, call) -> new Object[0];
        }
        if (arguments.setup().isEmpty()) {
            return ofValues(arguments.values(), test.getParameterTypes());
        }
        Malformed.unless(arguments.values().length == 0, "@Arguments takes values or setup, not both");
        Method setup = setups.get(arguments.setup());
        Malformed.unless(setup != null, "there is no @Setup method \"" + arguments.setup() + "\"");
        return (instance, call) -> {
            Object[] info = setup.getParameterCount() == 0 ? new Object[0] : new Object[] {new SetupInfo(call)};
            Object made = setup.invoke(instance, info);
            return made == null ? new Object[0] : (Object[]) made;
        };
    }

    private static ArgumentSource ofValues(Argument[] values, Class<?>[] types) {
        Malformed.unless(values.length == types.length,
                "@Arguments has " + values.length + " values for " + types.length + " parameters");
        List<Parameter> parameters = new ArrayList<>();
        for (int i = 0; i < types.length; i++) {
            parameters.add(new Parameter(values[i], types[i]));
        }
        return (instance, call) -> {
            Object[] arguments = new Object[types.length];
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = parameters.get(i).value(call);
            }
            return arguments;
        };
    }

    /** The values of one parameter. */
    final class Parameter {
        private static final Map<Class<?>, List<Object>> LIMITS = Map.of(
                byte.class, List.of(Byte.MIN_VALUE, Byte.MAX_VALUE),
                char.class, List.of(Character.MIN_VALUE, Character.MAX_VALUE),
                short.class, List.of(Short.MIN_VALUE, Short.MAX_VALUE),
                int.class, List.of(Integer.MIN_VALUE, Integer.MAX_VALUE),
                long.class, List.of(Long.MIN_VALUE, Long.MAX_VALUE),
                float.class, List.of(Float.MIN_VALUE, Float.MAX_VALUE),
                double.class, List.of(Double.MIN_VALUE, Double.MAX_VALUE));

        private final Argument argument;
        private final Class<?> type;
        private Object kept;

        private Parameter(Argument argument, Class<?> type) {
            this.argument = argument;
            this.type = type;
            boolean fits = switch (argument) {
                case DEFAULT -> type.isPrimitive() || constructorOf(type) != null;
                case NUMBER_42, NUMBER_MINUS_42, MIN, MAX -> LIMITS.containsKey(type);
                case FALSE, TRUE, BOOLEAN_TOGGLE_FIRST_FALSE, BOOLEAN_TOGGLE_FIRST_TRUE -> type == boolean.class;
                case RANDOM_ONCE, RANDOM_EACH -> type.isPrimitive();
            };
            Malformed.unless(fits, "Argument." + argument + " cannot make a value of type " + type.getTypeName());
        }

        private Object value(int call) throws ReflectiveOperationException {
            return switch (argument) {
                case BOOLEAN_TOGGLE_FIRST_FALSE -> call % 2 == 1;
                case BOOLEAN_TOGGLE_FIRST_TRUE -> call % 2 == 0;
                case RANDOM_EACH -> random();
                case RANDOM_ONCE -> call > 0 ? kept : (kept = random());
                case DEFAULT ->
                    call > 0 ? kept : (kept = type.isPrimitive() ? cast(0) : constructorOf(type).newInstance());
                case NUMBER_42 -> cast(42);
                case NUMBER_MINUS_42 -> cast(-42);
                case MIN -> LIMITS.get(type).getFirst();
                case MAX -> LIMITS.get(type).getLast();
                case FALSE -> false;
                case TRUE -> true;
            };
        }

        private Object random() {
            long bits = Settings.RANDOM.nextLong();
            if (type == float.class) {
                return Float.intBitsToFloat((int) bits);
            }
            return type == double.class ? Double.longBitsToDouble(bits) : cast(bits);
        }

        private Object cast(long value) {
            return switch (type.getName()) {
                case "boolean" -> (value & 1) != 0;
                case "byte" -> (byte) value;
                case "char" -> (char) value;
                case "short" -> (short) value;
                case "int" -> (int) value;
                case "float" -> (float) value;
                case "double" -> (double) value;
                default -> value;
            };
        }
    }

    /** The constructor without parameters, or null if the type has none that can be called. */
    static Constructor<?> constructorOf(Class<?> type) {
        try {
            Constructor<?> constructor = type.getDeclaredConstructor();
            return !Modifier.isAbstract(type.getModifiers()) && constructor.trySetAccessible() ? constructor : null;
        } catch (NoSuchMethodException e) {
            return null;
        }
    }
}
