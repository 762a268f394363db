package org.longship.ir;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Says that a test gives equal results for the same arguments, and does not change those. The last calls of the warm-up
 * are then repeated in optimized code, which must agree with tier 0 by {@link java.util.Objects#deepEquals}. On a class
 * it applies to each test that has a result, a warm-up and no {@link Run} method.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Deterministic {}
