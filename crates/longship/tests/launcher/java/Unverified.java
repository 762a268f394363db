import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;

/** Runs a method that is sound but lacks its stack map, as those of old bytecode weavers do. */
public class Unverified {
    public static void main(String[] args) throws ReflectiveOperationException {
        byte[] bytes = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(ClassDesc.of("Woven"), woven ->
            woven.withMethodBody("seven", MethodTypeDesc.of(ConstantDescs.CD_int), ClassFile.ACC_STATIC, code ->
                code.iconst_1().ifThen(taken -> taken.bipush(7).ireturn()).iconst_0().ireturn()));
        try {
            System.out.println(MethodHandles.lookup().defineClass(bytes).getDeclaredMethod("seven").invoke(null));
        } catch (VerifyError e) {
            System.out.println(e.getClass().getName());
        }
    }
}
