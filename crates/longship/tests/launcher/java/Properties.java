/** Prints the system properties that its arguments name. */
public class Properties {
    public static void main(String[] args) {
        for (String name : args) System.out.println(System.getProperty(name));
    }
}
