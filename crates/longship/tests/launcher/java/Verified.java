import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Has a class verified whose soundness rests on two others, and prints what its loader is asked for. */
public class Verified extends ClassLoader {
    Verified() {
        super(null);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        System.out.println("asked for " + name);
        try {
            byte[] bytes = Files.readAllBytes(Path.of("classes", name + ".class"));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException absent) {
            throw new ClassNotFoundException(name);
        }
    }

    public static void main(String[] args) throws Exception {
        try {
            Class.forName("Keeper", true, new Verified());
        } catch (LinkageError error) {
            System.out.println(error);
        }
    }
}

class Animal {}

class Cat extends Animal {}

class Dog extends Animal {}

class Keeper {
    static Animal choose(boolean isQuiet) {
        return isQuiet ? new Cat() : new Dog();
    }
}
