// The limit for Points: x and y interleaved in a short[].
public class PointsFlat {
    static void smooth(short[] from, short[] to) {
        for (int i = 2; i < from.length; i += 2) {
            to[i] = (short) (from[i] + from[i - 2] >> 1);
            to[i + 1] = (short) (from[i + 1] + from[i - 1] >> 1);
        }
        to[0] = from[0];
        to[1] = from[1];
    }

    @SuppressWarnings("lossy-conversions")
    static void translate(short[] outline, int dx, int dy) {
        for (int i = 0; i < outline.length; i += 2) {
            outline[i] += dx;
            outline[i + 1] += dy;
        }
    }

    static long area(short[] outline) {
        long twice = 0;
        for (int i = 2; i < outline.length; i += 2) twice += outline[i - 2] * outline[i + 1] - outline[i - 1] * outline[i];
        return twice;
    }

    static long edit(short[] outline, short[] smoothed, short[] result) {
        smooth(outline, smoothed);
        translate(smoothed, Bench.opaque(17), -40);
        smooth(smoothed, result);
        return Bench.mix(area(outline), area(result));
    }

    public static void main(String[] args) {
        Bench.Rng rng = new Bench.Rng(1);
        short[] outline = new short[2 * 200_000], smoothed = new short[outline.length], result = new short[outline.length];
        for (int i = 0; i < outline.length; i++) outline[i] = (short) rng.nextInt(20_000);
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(edit(outline, smoothed, result));
    }
}
