package org.longship.ir;

import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * A rule about the graph of a {@link Test}. It applies if all of its conditions hold.
 *
 * <p>A node is an {@link IRNode} constant, followed by a name if the constant has {@code _OF} in it. A count is a
 * number, which one of {@code = != < <= > >=} may precede.
 */
@Repeatable(IRs.class)
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface IR {
    /** Nodes that must be absent. */
    String[] failOn() default {};

    /** Nodes, each followed by its count. */
    String[] counts() default {};

    /** The rule must hold in each of these. */
    CompilePhase[] phase() default CompilePhase.DEFAULT;

    /**
     * The name of a {@code -XX} flag and its value. A number may be compared as a count is. A list must contain the
     * value.
     */
    String[] applyIf() default {};

    /** A pair as for {@link #applyIf}, which must not hold. */
    String[] applyIfNot() default {};

    /** Pairs as for {@link #applyIf}, all of which must hold. */
    String[] applyIfAnd() default {};

    /** Pairs as for {@link #applyIf}, one of which must hold. */
    String[] applyIfOr() default {};

    /** A feature of the processor, such as {@code avx2}, and {@code true} or {@code false}. */
    String[] applyIfCPUFeature() default {};

    String[] applyIfCPUFeatureAnd() default {};

    String[] applyIfCPUFeatureOr() default {};

    /**
     * A property of the platform, such as {@code linux}, {@code x64} or {@code 64-bit}, and {@code true} or {@code
     * false}.
     */
    String[] applyIfPlatform() default {};

    String[] applyIfPlatformAnd() default {};

    String[] applyIfPlatformOr() default {};
}
