package org.longship.ir;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * A method that is warmed up in tier 0, optimized, called again, and held to its {@link IR} rules. It is never inlined.
 * Its name must be unique among the tests of its class.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Test {
    CompLevel compLevel() default CompLevel.ANY;
}
