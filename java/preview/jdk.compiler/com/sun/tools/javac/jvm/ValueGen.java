package com.sun.tools.javac.jvm;

import com.sun.tools.javac.code.Attribute.TypeCompound;
import com.sun.tools.javac.code.Flags;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.TargetType;
import com.sun.tools.javac.code.Type;
import com.sun.tools.javac.code.Types;
import com.sun.tools.javac.code.ValueClasses;
import com.sun.tools.javac.comp.AttrContext;
import com.sun.tools.javac.comp.Env;
import com.sun.tools.javac.tree.JCTree;
import com.sun.tools.javac.tree.JCTree.JCAssign;
import com.sun.tools.javac.tree.JCTree.JCBlock;
import com.sun.tools.javac.tree.JCTree.JCClassDecl;
import com.sun.tools.javac.tree.JCTree.JCExpression;
import com.sun.tools.javac.tree.JCTree.JCExpressionStatement;
import com.sun.tools.javac.tree.JCTree.JCFieldAccess;
import com.sun.tools.javac.tree.JCTree.JCIdent;
import com.sun.tools.javac.tree.JCTree.JCMethodDecl;
import com.sun.tools.javac.tree.JCTree.JCMethodInvocation;
import com.sun.tools.javac.tree.JCTree.JCStatement;
import com.sun.tools.javac.tree.JCTree.JCVariableDecl;
import com.sun.tools.javac.tree.TreeInfo;
import com.sun.tools.javac.tree.TreeMaker;
import com.sun.tools.javac.tree.TreeTranslator;
import com.sun.tools.javac.util.Context;
import com.sun.tools.javac.util.JCDiagnostic;
import com.sun.tools.javac.util.List;
import com.sun.tools.javac.util.ListBuffer;
import com.sun.tools.javac.util.Log;
import com.sun.tools.javac.util.Names;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Has constructors set strict fields before {@code super()}. Until then each field is a local, and one straight run of
 * stores comes last. So all are unset at every earlier branch target, and no {@code early_larval} frame is needed.
 */
public final class ValueGen extends Gen {
    private final ValueClasses values;
    private final TreeMaker make;
    private final Names names;
    private final Types types;
    private final Log log;

    /** The locals that stand for the strict fields of the class at hand. */
    private Set<VarSymbol> standIns = Set.of();

    /** The left side of the latest assignment. */
    private JCTree target;

    private ValueGen(Context context) {
        super(context);
        values = ValueClasses.instance(context);
        make = TreeMaker.instance(context);
        names = Names.instance(context);
        types = Types.instance(context);
        log = Log.instance(context);
    }

    public static void register(Context context) {
        context.put(genKey, (Context.Factory<Gen>) ValueGen::new);
    }

    @Override
    public boolean genClass(Env<AttrContext> env, JCClassDecl type) {
        int errors = log.nerrors;
        new Construction().rewrite(type);
        return super.genClass(env, type) && log.nerrors == errors;
    }

    /** Flow analysis has not looked at fields that are not final, nor at where the call is, so the locals are checked here. */
    @Override
    public void visitIdent(JCIdent name) {
        Code code = getCode();
        if (name.sym instanceof VarSymbol local && standIns.contains(local) && name != target && !code.state.defined.isMember(local.adr)) {
            String message = "the field " + local + " must be assigned before it is read or the supertype constructor is called";
            log.error(name.pos(), new JCDiagnostic.Error("compiler", "proc.messager", message));
        }
        super.visitIdent(name);
    }

    @Override
    public void visitAssign(JCAssign assignment) {
        target = TreeInfo.skipParens(assignment.lhs);
        super.visitAssign(assignment);
    }

    /** As a translator, it puts the locals in the place of their fields. */
    private final class Construction extends TreeTranslator {
        private final Map<Symbol, VarSymbol> locals = new LinkedHashMap<>();

        void rewrite(JCClassDecl type) {
            ListBuffer<JCStatement> initializers = new ListBuffer<>();
            ListBuffer<TypeCompound> annotations = new ListBuffer<>();
            ListBuffer<JCMethodDecl> constructors = new ListBuffer<>();
            for (JCTree member : type.defs) {
                if (member instanceof JCMethodDecl method && TreeInfo.hasConstructorCall(method, names._super)) {
                    constructors.add(method);
                }
            }
            for (JCTree member : type.defs) {
                if (member instanceof JCVariableDecl field && values.isStrict(field.sym)) {
                    // Code generation only asks that a local's owner is a method.
                    Symbol owner = constructors.isEmpty() ? type.sym : constructors.first().sym;
                    locals.put(field.sym, new VarSymbol(Flags.SYNTHETIC, field.name, field.sym.erasure(types), owner));
                    if (field.init != null) {
                        initializers.add(make.at(field.pos).Assignment(field.sym, field.init));
                        annotations.addAll(takeInitializerAnnotations(field.sym));
                        field.init = null;
                    }
                }
            }
            if (!values.isValue(type.sym) && locals.isEmpty()) {
                return;
            }
            standIns = Set.copyOf(locals.values());
            List<JCStatement> shared = translate(initializers.toList());
            for (JCMethodDecl constructor : constructors) {
                rewrite(constructor, shared);
                constructor.sym.appendUniqueTypeAttributes(annotations.toList());
            }
        }

        private static List<TypeCompound> takeInitializerAnnotations(VarSymbol field) {
            List<TypeCompound> all = field.getRawTypeAttributes();
            field.setTypeAttributes(all.stream().filter(it -> it.position.type == TargetType.FIELD).collect(List.collector()));
            return all.diff(field.getRawTypeAttributes());
        }

        private void rewrite(JCMethodDecl constructor, List<JCStatement> initializers) {
            ListBuffer<JCStatement> captures = new ListBuffer<>();
            ListBuffer<JCStatement> early = new ListBuffer<>();
            ListBuffer<JCStatement> late = new ListBuffer<>();
            JCMethodInvocation call = null;
            for (JCStatement statement : flatten(constructor.body.stats)) {
                if (isSuperCall(statement)) {
                    call = (JCMethodInvocation) ((JCExpressionStatement) statement).expr;
                } else if (call != null && !values.callSuperLast.contains(constructor.sym)) {
                    late.add(statement);
                } else {
                    (isCapture(statement) ? captures : early).add(translate(statement));
                }
            }
            early = captures.appendList(initializers).appendList(early);

            make.at(call.pos);
            ListBuffer<JCExpression> arguments = new ListBuffer<>();
            List<Type> parameters = TreeInfo.symbol(call.meth).externalType(types).getParameterTypes();
            for (JCExpression argument : translate(call.args)) {
                Type type = parameters.get(arguments.size());
                VarSymbol local = new VarSymbol(Flags.SYNTHETIC, names.fromString("argument$"), type, constructor.sym);
                early.add(make.at(call.pos).VarDef(local, argument));
                arguments.add(make.Ident(local));
            }
            call.args = arguments.toList();

            ListBuffer<JCStatement> body = new ListBuffer<>();
            locals.values().forEach(local -> body.add(make.at(constructor.body.pos).VarDef(local, null)));
            body.appendList(withOwnHandler(early.toList(), constructor.body));
            locals.forEach((field, local) -> body.add(make.at(constructor.body.pos).Assignment(field, make.Ident(local))));
            constructor.body.stats = body.append(make.at(call.pos).Exec(call)).appendList(late).toList();
        }

        /** javac would put the handler for record patterns, and with it a branch target, right before the call. */
        private List<JCStatement> withOwnHandler(List<JCStatement> statements, JCBlock body) {
            if (body.patternMatchingCatch == null) {
                return statements;
            }
            ListBuffer<JCStatement> outside = new ListBuffer<>();
            ListBuffer<JCStatement> inside = new ListBuffer<>();
            for (JCStatement statement : statements) {
                if (!(statement instanceof JCVariableDecl variable)) {
                    inside.add(statement);
                    continue;
                }
                outside.add(variable);
                if (variable.init != null && variable.sym.getConstValue() == null) {
                    inside.add(make.at(variable.pos).Assignment(variable.sym, variable.init));
                    variable.init = null;
                }
            }
            JCBlock block = make.at(body.pos).Block(0, inside.toList());
            block.patternMatchingCatch = body.patternMatchingCatch;
            return outside.append(block).toList();
        }

        /** Lowering has wrapped the call in blocks, together with the stores of what the class captures. */
        private List<JCStatement> flatten(List<JCStatement> statements) {
            ListBuffer<JCStatement> flat = new ListBuffer<>();
            for (JCStatement statement : statements) {
                List<JCStatement> inner = statement instanceof JCBlock block ? flatten(block.stats) : List.nil();
                flat.appendList(inner.stream().anyMatch(this::isSuperCall) ? inner : List.of(statement));
            }
            return flat.toList();
        }

        private boolean isSuperCall(JCStatement statement) {
            return TreeInfo.calledMethodName(statement) == names._super;
        }

        private boolean isCapture(JCStatement statement) {
            return statement instanceof JCExpressionStatement it
                    && it.expr instanceof JCAssign assignment
                    && TreeInfo.symbol(assignment.lhs) instanceof VarSymbol field
                    && locals.containsKey(field)
                    && (field.flags() & Flags.SYNTHETIC) != 0;
        }

        /** The field that a symbol stands for, which may be a copy with an erased type. */
        private Symbol field(Symbol symbol) {
            return locals.containsKey(symbol) || symbol == null ? symbol : symbol.baseSymbol();
        }

        private JCTree localOr(JCExpression tree, Symbol symbol) {
            boolean isField = symbol instanceof VarSymbol && symbol.owner instanceof Symbol.ClassSymbol;
            VarSymbol local = isField ? locals.get(field(symbol)) : null;
            return local == null ? tree : make.at(tree.pos).Ident(local).setType(tree.type);
        }

        @Override
        public void visitIdent(JCIdent name) {
            result = localOr(name, name.sym);
        }

        @Override
        public void visitSelect(JCFieldAccess access) {
            super.visitSelect(access);
            JCTree holder = TreeInfo.skipParens(access.selected);
            result = holder instanceof JCIdent name && name.name == names._this ? localOr(access, access.sym) : access;
        }
    }
}
