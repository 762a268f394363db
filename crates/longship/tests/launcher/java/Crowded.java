import java.util.TreeMap;

/** Makes much of the library hot, and prints a sum. */
public class Crowded {
    public static void main(String[] args) {
        var map = new TreeMap<String, Integer>();
        for (int i = 0; i < 3000; i++) map.merge(String.format("%5d", i % 500).strip().replaceAll("1+", "x"), i, Integer::sum);
        System.out.println(map.values().stream().mapToInt(value -> value).sum());
    }
}
