package org.longship.ir;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** A method that calls tests itself. It takes a {@link RunInfo} or nothing, and stays in tier 0. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Run {
    /** The names of the tests that it calls. */
    String[] test();

    RunMode mode() default RunMode.NORMAL;
}
