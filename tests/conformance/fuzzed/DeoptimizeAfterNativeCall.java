// run: -Xbatch -XX:+DeoptimizeALot
// The stack is walked as a native method returns, while the method's frame is still on it.
public class DeoptimizeAfterNativeCall {
    public static void main(String[] args) {
        int arrays = 0;
        for (int i = 0; i < 1000; i++) {
            arrays += java.lang.reflect.Array.getLength(new int[i & 3]);
        }
        System.out.println("lengths " + arrays);
    }
}
