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

    value record Colour(byte red, byte green, byte blue) {}

    value record Motion(short x, short y, char z) {
        Motion towards(Motion other) {
            return new Motion((short) (x - other.x), (short) (y - other.y), (char) (z - other.z));
        }
    }

    value record Size(short width, short height, short depth) {}

    static final class Body {
        Motion motion = new Motion((short) -300, (short) 20_000, '\uf000');
        Colour colour = new Colour((byte) 100, (byte) -1, (byte) 7);
        Size size = new Size((short) -9, (short) 1000, (short) -32_768);
    }

    static Body body = new Body(), other = new Body(), result = new Body();

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(counts = {IRNode.VECTOR_OF, "Subtract I16 4", "1"}, applyIfCPUFeature = {"sse4.1", "true"})
    @FailsWith("-XX:DisablePhases=value lanes")
    static String fieldsAreComputedTogetherAcrossAMerge(boolean moves) {
        Motion motion = body.motion, start = other.motion;
        result.motion = moves ? motion.towards(start) : motion;
        return describe();
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Add I8 8", "1", IRNode.VECTOR, "3"}, applyIfCPUFeature = {"sse4.1", "true"})
    @FailsWith("-XX:-UseSuperWord")
    static String lanesOfBytesAndSignedShifts() {
        Colour a = body.colour, b = other.colour;
        result.colour = new Colour((byte) (a.red + b.red), (byte) (a.green + b.green), (byte) (a.blue + b.blue));
        Size size = body.size;
        result.size = new Size((short) ((size.width >> 3) + 1), (short) ((size.height >> 3) - 2), (short) ((size.depth >> 3) + 3));
        return describe();
    }

    /** The sum has 17 bits. */
    @Test
    @IR(failOn = IRNode.VECTOR)
    static String aShiftOfMoreThanALaneStaysScalar() {
        Size a = body.size, b = other.size;
        result.size = new Size((short) (a.width + b.width >> 1), (short) (a.height + b.height >> 1), (short) (a.depth + b.depth >> 1));
        return describe();
    }

    @DontInline
    static String describe() {
        return result.motion + " " + result.colour + " " + result.size;
    }

    value record Label(String text) {}

    static final class Button {
        Label label = new Label("ok");
    }

    static Button button = new Button();
    static Label[] labels = {button.label, new Label("cancel")};

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL}, counts = {IRNode.WRITE_BARRIER, "2"})
    @FailsWith("-XX:-UseArrayFlattening")
    static String flatValuesWithReferences() {
        button.label = new Label(labels[1].text());
        labels[0] = new Label(button.label.text());
        return labels[0].text();
    }

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL})
    static Object anArrayOfObjectsIsTakenNotToBeFlat() {
        return names[1];
    }

    static Object[] generic = points;

    @Test
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL, IRNode.KERNEL})
    static int genericCodeLearnsTheLayout() {
        Object[] array = generic;
        Object first = array[0];
        array[0] = array[1];
        array[1] = first;
        return array.length;
    }

    static final class Board {
        Cell cursor = new Cell(3, 4);
    }

    static Board board = new Board();

    @Test
    @Arguments(values = Argument.NUMBER_42)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.STORE_P}, applyIfCPUFeature = {"avx", "true"})
    @FailsWith("-XX:-UseFieldFlattening")
    static void aFieldOfSixteenBytes(int by) {
        board.cursor = new Cell(board.cursor.column(), by);
    }

    @Test
    @Arguments(values = Argument.RANDOM_EACH)
    @IR(failOn = {IRNode.ALLOC_ANY, IRNode.CALL})
    static int holdersOfReferencesAndPairsStayVirtual(int row) {
        Button local = new Button();
        Board other = new Board();
        if (row > 0) {
            local.label = new Label(line.name());
            other.cursor = new Cell(row, 1);
        }
        return local.label.text().length() + other.cursor.row();
    }

    static Point[] path = new Point[99];
    static Cell[] grid = new Cell[99];

    static {
        java.util.Arrays.setAll(path, i -> new Point((short) i, (short) -i));
        java.util.Arrays.setAll(grid, i -> new Cell(i, 3 * i));
    }

    @Test
    @IR(counts = {IRNode.VECTOR, "> 0"}, failOn = IRNode.ALLOC_ANY, applyIfCPUFeature = {"avx2", "true"})
    static void aLoopOverPackedElements() {
        Point[] all = path;
        for (int i = 0; i < all.length; i++) {
            all[i] = all[i].moved(3);
        }
    }

    @Test
    @IR(counts = {IRNode.VECTOR_OF, "Multiply I32", "> 0"}, applyIfCPUFeature = {"avx2", "true"})
    static int aLoopOverElementsOfSixteenBytes() {
        int total = 0;
        for (Cell cell : grid) {
            total += cell.row() * cell.column();
        }
        return total;
    }
}
