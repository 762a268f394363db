package java.lang;

/** Thrown when a value object is used where only an object with identity will do, as in locking. */
public final class IdentityException extends RuntimeException {
    @java.io.Serial
    private static final long serialVersionUID = 1L;

    public IdentityException() {}

    public IdentityException(Class<?> valueClass) {
        super(valueClass.getName() + " is not an identity class");
    }

    public IdentityException(String message) {
        super(message);
    }

    public IdentityException(Throwable cause) {
        super(cause);
    }

    public IdentityException(String message, Throwable cause) {
        super(message, cause);
    }
}
