import org.longship.ir.*;

/** Value objects inside fields and arrays. */
@Deterministic
class Flat {
    value record Point(short x, short y) {
        Point moved(int by) {
            return new Point((short) (x + by), y);
        }
    }

    value record Line(Point from, Point to, String name) {}

    value record Cell(int row, int column) {}

    static final class Sprite {
        Point position = new Point((short) 1, (short) 2);
    }

    static Sprite sprite = new Sprite();
    static Point[] points = {sprite.position, sprite.position.moved(1)};
    static Line line = new Line(points[0], points[1], "first");
    static Cell[] cells = {new Cell(1, 2), null};
    static Object[] names = {"a", "b"};

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.STORE_P}, counts = {IRNode.STORE_L, "1"})
    @FailsWith("-XX:-UseFieldFlattening")
    static void aMutableFieldIsOneStore(int by) {
        sprite.position = points[0].moved(by);
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.STORE_P}, counts = {IRNode.LOAD_L, "1", IRNode.STORE_L, "1"})
    @FailsWith("-XX:-UseArrayFlattening")
    static void anElementIsOneLoadAndOneStore(int by) {
        points[1] = points[0].moved(by);
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(counts = {IRNode.ALLOC, "1"})
    @FailsWith("-XX:-UseFieldFlattening")
    static void aValueOfValuesIsOneObject(int by) {
        line = new Line(line.from(), line.from().moved(by), line.name());
    }

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.STORE_P}, applyIfCPUFeature = {"avx", "true"})
    static void anElementOfSixteenBytes(int by) {
        cells[1] = new Cell(cells[0].column(), by);
    }

    @Test
    @IR(failOn = IRNode.ALLOC_ANY)
    static boolean recordMethodsReadFlatFields() {
        return line.equals(new Line(points[0], points[0], "other"));
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL})
    static Object anArrayOfObjectsIsTakenNotToBeFlat() {
        return names[1];
    }
}
