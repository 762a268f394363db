import java.util.Arrays;

/** Prints its arguments. */
public class Echo {
    public static void main(String[] args) {
        System.out.println(Arrays.toString(args));
    }
}
