package org.longship.ir;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Where the arguments of a test come from. Give one of the two attributes. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Arguments {
    /** One for each parameter. */
    Argument[] values() default {};

    /** The name of a {@link Setup} method. */
    String setup() default "";
}
