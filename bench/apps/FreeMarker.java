// Leans on: a tree-walking interpreter, reflection and number formats, as FreeMarker fills in a template.
// jars: freemarker.jar
// apt: libfreemarker-java
import freemarker.template.Configuration;
import freemarker.template.Template;
import freemarker.template.TemplateException;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

public class FreeMarker {
    static final String TEMPLATE = """
            <#macro money cents><#if cents < 0>(${(-cents / 100)?string("0.00")})<#else>${cents / 100}</#if></#macro>
            <#assign total = 0>
            <#list items?sort_by("name") as item>
              <tr class="${item?item_parity}"><td>${item.name?cap_first?html}</td><td><@money item.cents/></td>
              <td><#list item.tags as tag>${tag?upper_case}<#sep>, </#list></td></tr>
              <#assign total += item.cents>
            </#list>
            <@money total/>""";

    public static final class Item {
        private final String name;
        private final int cents;

        Item(String name, int cents) {
            this.name = name;
            this.cents = cents;
        }

        public String getName() { return name; }

        public int getCents() { return cents; }

        public List<String> getTags() { return List.of(name.split(" ")); }
    }

    public static void main(String[] args) throws IOException, TemplateException {
        Configuration configuration = new Configuration(Configuration.VERSION_2_3_31);
        configuration.setLocale(Locale.US);
        Template template = new Template("invoice", TEMPLATE, configuration);
        Bench.Rng rng = new Bench.Rng(12);
        String[] words = rng.words(500);
        List<Item> items = new ArrayList<>();
        for (int i = 0; i < 800; i++) items.add(new Item(rng.text(words, 3), rng.nextInt(90_000) - 9000));
        Bench bench = new Bench(args);
        while (bench.running()) {
            StringWriter page = new StringWriter();
            template.process(Map.of("items", items), page);
            bench.record(page.toString().hashCode());
        }
    }
}
