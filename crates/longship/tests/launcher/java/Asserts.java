/** Prints whether assertions are on for itself and for a system class. */
public class Asserts {
    public static void main(String[] args) {
        boolean enabled = false;
        assert enabled = true;
        System.out.println(enabled + " " + String.class.desiredAssertionStatus());
    }
}
