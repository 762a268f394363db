// java: --add-exports java.base/jdk.internal.reflect=ALL-UNNAMED --add-exports java.base/jdk.internal.access=ALL-UNNAMED
// Libraries read a class's constants to learn what a lambda calls.
import java.util.concurrent.Callable;
import jdk.internal.access.SharedSecrets;

public class ConstantPoolQueries {
    static class Sample {
        static int count(String text) { return text.length() + Integer.TYPE.hashCode() + new StringBuilder().length(); }
    }

    static String answer(Callable<Object> query) throws Exception {
        try {
            return query.call() instanceof Object[] texts ? java.util.Arrays.toString(texts) : String.valueOf(query.call());
        } catch (IllegalArgumentException e) {
            return "-";
        }
    }

    public static void main(String[] args) throws Exception {
        var pool = SharedSecrets.getJavaLangAccess().getConstantPool(Sample.class);
        for (int i = 1; i <= 24; i++) {
            int index = i;
            System.out.println(String.join(" | ", answer(() -> pool.getTagAt(index)), answer(() -> pool.getMethodAt(index)),
                    answer(() -> pool.getMethodAtIfLoaded(index)), answer(() -> pool.getFieldAt(index)), answer(() -> pool.getFieldAtIfLoaded(index)),
                    answer(() -> pool.getClassAtIfLoaded(index)), answer(() -> pool.getMemberRefInfoAt(index)), answer(() -> pool.getClassRefIndexAt(index)),
                    answer(() -> pool.getNameAndTypeRefIndexAt(index)), answer(() -> pool.getNameAndTypeRefInfoAt(index))));
        }
    }
}
