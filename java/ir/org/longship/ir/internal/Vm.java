package org.longship.ir.internal;

import java.lang.reflect.Executable;

/** The bridge to the VM, which links these methods by the name of this class. */
public final class Vm {
    private Vm() {}

    /**
     * Optimizes a method and returns its graphs for {@link Compilation}. Throws {@link IllegalStateException} on a
     * bail-out.
     */
    public static native String compile(Executable method);

    public static native boolean isCompiled(Executable method);

    public static native void deoptimize(Executable method);

    /** Optimizes the static initializer of a class, and returns false if there is none. */
    static native boolean compileInitializer(Class<?> holder);

    static native void forceInline(Executable method);

    static native void dontInline(Executable method);

    /** Keeps a method from being inlined, and from being optimized other than by {@link #compile}. */
    static native void dontCompile(Executable method);

    /** The value of the flag with this {@code -XX} name, or null if there is no such flag. */
    static native String flag(String name);

    static native boolean hasCpuFeature(String name);

    /** This VM's options as they were given, each ended by a NUL. */
    static native String options();

    /** The names of the compiler's phases in order, each ended by a NUL. */
    static native String phases();
}
