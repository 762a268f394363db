// Leans on: exceptions that are thrown and caught close together, switches among constants, and objects that are made in clusters.
public class Validation {
    enum Unit { GRAM, OUNCE, POUND, STONE, KILOGRAM }

    record Day(int month, int day) {}

    record Weight(Unit unit, int amount) {}

    record Parcel(Day sent, Weight weight, int[] size) {}

    static int daysOf(int month) {
        return switch (month) {
            case 1, 3, 5, 7, 8, 10, 12 -> 31;
            case 4, 6, 9, 11 -> 30;
            case 2 -> 28;
            default -> 0;
        };
    }

    static int gramsOf(Unit unit) {
        return switch (unit) {
            case GRAM -> 1;
            case OUNCE -> 28;
            case POUND -> 454;
            case STONE -> 6350;
            case KILOGRAM -> 1000;
        };
    }

    static Day day(int month, int day) {
        if (day < 1 || day > daysOf(month)) throw new IllegalArgumentException("no such day");
        return new Day(month, day);
    }

    static long accept(int[] forms, Parcel[] accepted) {
        Unit[] units = Unit.values();
        long sum = 0;
        for (int i = 0; i < forms.length; i++) {
            int form = forms[i];
            try {
                Day sent = day(1 + (form & 0xff) % 12, 1 + (form >> 8 & 31));
                Weight weight = new Weight(units[(form >> 13 & 0xff) % units.length], form >> 21);
                accepted[i % accepted.length] = new Parcel(sent, weight, new int[] {form & 7, form & 56, 1});
                sum += gramsOf(weight.unit()) * weight.amount();
            } catch (IllegalArgumentException e) {
                sum = Bench.mix(sum, e.getMessage().length());
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        Bench.Rng rng = new Bench.Rng(11);
        int[] forms = new int[50_000];
        for (int i = 0; i < forms.length; i++) forms[i] = rng.nextInt(1 << 28);
        Parcel[] accepted = new Parcel[64];
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(accept(forms, accepted));
    }
}
