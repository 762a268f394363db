package org.longship.ir;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * A method that is called after a test and throws if something is wrong. It takes the test's result, a {@link
 * TestInfo}, both in that order, or nothing, and stays in tier 0.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Check {
    /** The name of the test. */
    String test();

    CheckAt when() default CheckAt.EACH_INVOCATION;
}
