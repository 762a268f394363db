package com.sun.tools.javac.comp;

import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.TypeTag;
import com.sun.tools.javac.code.ValueClasses;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAssign;
import com.sun.tools.javac.tree.JCTree.JCBlock;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpressionStatement;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCReturn;
import com.sun.tools.javac.tree.JCTree.JCSynchronized;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.JCDiagnostic;

/**
 * The compile-time rules of value classes. Code that runs before {@code super()} is attributed as a constructor's
 * prologue, so javac's own rules keep it from {@code this}.
 */
public final class ValueAttr extends Attr {
    private final ValueClasses values;

    private ValueAttr(Context context) {
        super(context);
        values = ValueClasses.instance(context);
    }

    public static void register(Context context) {
        context.put(attrKey, (Context.Factory<Attr>) ValueAttr::new);
    }

    private void error(JCTree tree, String message) {
        log.error(tree.pos(), new JCDiagnostic.Error("compiler", "proc.messager", message));
    }

    @Override
    void attribClass(ClassSymbol type) {
        Env<AttrContext> declared = (type.flags_field & Flags.UNATTRIBUTED) == 0 ? null : typeEnvs.get(type);
        super.attribClass(type);
        Symbol parent = type.getSuperclass().tsym;
        if (declared != null
                && values.isValue(type)
                && type.getSuperclass().hasTag(TypeTag.CLASS)
                && parent != syms.objectType.tsym
                && !values.isValue(parent)) {
            var source = log.useSource(type.sourcefile);
            error(declared.tree, "a value class cannot extend the identity class " + parent);
            log.useSource(source);
        }
    }

    @Override
    public void visitMethodDef(JCMethodDecl method) {
        JCClassDecl type = env.enclClass;
        boolean isValue = values.isValue(type.sym);
        if (!values.hasOnlyStrictFields(type.sym)) {
            super.visitMethodDef(method);
            return;
        }
        if (isValue && (method.mods.flags & (Flags.SYNCHRONIZED | Flags.STATIC)) == Flags.SYNCHRONIZED) {
            error(method, "an instance method of a value class cannot be synchronized");
        }
        if (isValue && method.name == names.finalize && method.params.isEmpty()) {
            error(method, "a value class cannot override finalize");
        }
        boolean callsSuperLast = TreeInfo.isConstructor(method)
                && method.body != null
                && ((method.mods.flags & Flags.GENERATEDCONSTR) != 0 || !TreeInfo.hasAnyConstructorCall(method));
        if (callsSuperLast) {
            values.callSuperLast.add(method.sym);
        }
        super.visitMethodDef(method);
        // Flow analysis takes the initializer blocks at the call. Without any, the call stays in front, where it is
        // reachable even if the body always throws.
        if (callsSuperLast && type.defs.stream().anyMatch(it -> it instanceof JCBlock block && !block.isStatic())) {
            method.body.stats = method.body.stats.tail.append(method.body.stats.head);
        }
    }

    private boolean callsSuperLast() {
        return env.enclMethod != null && env.enclMethod.sym.owner == env.enclClass.sym
                && values.callSuperLast.contains(env.enclMethod.sym);
    }

    @Override
    public void visitExec(JCExpressionStatement statement) {
        super.visitExec(statement);
        if (callsSuperLast() && statement == env.enclMethod.body.stats.head) {
            env.info.ctorPrologue = true;
        }
    }

    @Override
    public void visitReturn(JCReturn statement) {
        super.visitReturn(statement);
        if (callsSuperLast() && !env.info.isLambda) {
            error(statement, "'return' is not allowed before the implicit super() of a value class");
        }
    }

    @Override
    public void visitVarDef(JCVariableDecl variable) {
        boolean isEarly = env.tree instanceof JCClassDecl && values.isStrict(variable.sym);
        attribute(isEarly || env.info.ctorPrologue, () -> super.visitVarDef(variable));
    }

    /** A prologue may read a strict field by its simple name. Flow analysis sees to it that it has been assigned. */
    @Override
    public void visitIdent(JCIdent name) {
        boolean mayRead = env.info.ctorPrologue
                && !env.info.isLambda
                && !pt().hasTag(TypeTag.METHOD)
                && !pt().hasTag(TypeTag.FORALL)
                && env.enclClass.sym.members().findFirst(name.name, values::isStrict) != null
                && !delegates();
        attribute(env.info.ctorPrologue && !mayRead, () -> super.visitIdent(name));
    }

    private boolean delegates() {
        return env.enclMethod != null && env.enclMethod.sym.owner == env.enclClass.sym
                && TreeInfo.hasConstructorCall(env.enclMethod, names._this);
    }

    private void attribute(boolean isPrologue, Runnable visit) {
        AttrContext context = env.info;
        boolean before = context.ctorPrologue;
        context.ctorPrologue = isPrologue;
        try {
            visit.run();
        } finally {
            context.ctorPrologue = before;
        }
    }

    @Override
    public void visitAssign(JCAssign assignment) {
        super.visitAssign(assignment);
        Symbol target = TreeInfo.symbol(TreeInfo.skipParens(assignment.lhs));
        if (!env.info.ctorPrologue && values.isStrict(target) && (target.flags() & Flags.FINAL) != 0) {
            error(assignment.lhs, "cannot assign the field " + target + " after the supertype constructor has been called");
        }
    }

    @Override
    public void visitSynchronized(JCSynchronized statement) {
        super.visitSynchronized(statement);
        if (values.isConcreteValue(types.erasure(statement.lock.type))) {
            error(statement, "cannot synchronize on an instance of value class " + statement.lock.type);
        }
    }
}
