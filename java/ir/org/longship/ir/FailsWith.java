package org.longship.ir;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Proves that a test's rules depend on an optimization. The test runs once more for each of these VM flags, and passes
 * there only if one of its rules fails. On a class it applies to each test with rules that has no such annotation
 * itself.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface FailsWith {
    String[] value();
}
