package jdk.internal.vm.annotation;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Has a field of a concrete value class's type throw {@link NullPointerException} when null is stored. The field is strict: it is
 * assigned before {@code super()}, or by the static initializer before it is read.
 */
@Target(ElementType.FIELD)
@Retention(RetentionPolicy.RUNTIME)
public @interface NullRestricted {}
