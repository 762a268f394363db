import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.spi.ToolProvider;

/** Prints all that a boot leaves for a program to see. */
public class Booted {
    public static void main(String[] args) throws Exception {
        System.out.println(new Object().hashCode());
        Thread other = new Thread(() -> System.out.println(new Object().hashCode()));
        other.start();
        other.join();

        System.out.println(new TreeMap<>(System.getProperties()));
        Module own = Booted.class.getModule();
        var modules = new TreeMap<String, Module>();
        ModuleLayer.boot().modules().forEach(module -> modules.put(module.getName(), module));
        for (Module module : modules.values()) {
            var facts = new TreeSet<String>();
            for (String name : module.getPackages()) {
                facts.add(name + module.isOpen(name, own) + module.isExported(name, modules.get("java.sql")));
            }
            modules.values().stream().filter(module::canRead).forEach(read -> facts.add("reads " + read));
            module.getDescriptor().requires().forEach(it -> facts.add(it.name() + new TreeSet<>(it.modifiers())));
            ClassLoader loader = module.getClassLoader();
            System.out.println(module + " " + (loader == null ? null : loader.getName()) + " " + module.canRead(own)
                    + module.isNativeAccessEnabled() + (module.getName() == module.getName().intern()) + facts);
        }
        System.out.println(own.isNativeAccessEnabled() + " " + (String.class.getModule() == modules.get("java.base")));
        System.out.println(ModuleLayer.boot().parents().get(0) == ModuleLayer.empty());
        System.out.println(new TreeSet<>(ServiceLoader.load(ToolProvider.class).stream().map(it -> it.get().name()).toList()));
        System.out.println(java.sql.Date.valueOf("2000-01-01") + " " + ClassLoader.getSystemResource("classes"));
    }
}
