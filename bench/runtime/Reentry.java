// Leans on: locking an object again from under other locks, and permits that are given before they are taken.

import java.util.concurrent.locks.LockSupport;

public class Reentry {
    /** An account that tells its ledger of each change, while the ledger may ask the account in turn. */
    static final class Account {
        private final Ledger ledger;
        private long balance;

        Account(Ledger ledger) { this.ledger = ledger; }

        synchronized long balance() { return balance; }

        synchronized void add(int amount, int splits) {
            balance += amount;
            ledger.note(this, amount, splits);
        }
    }

    static final class Ledger {
        private long digest;

        synchronized void note(Account account, int amount, int splits) {
            digest = Bench.mix(digest, account.balance());
            if (splits > 0) account.add(amount / 2, splits - 1);
        }
    }

    static long post(int entries) {
        Bench.Rng rng = new Bench.Rng(9);
        Ledger ledger = new Ledger();
        Account[] accounts = new Account[16];
        for (int i = 0; i < accounts.length; i++) accounts[i] = new Account(ledger);
        for (int i = 0; i < entries; i++) {
            accounts[rng.nextInt(accounts.length)].add(rng.nextInt(1000), 3);
            LockSupport.unpark(Thread.currentThread());
            LockSupport.park();
        }
        return ledger.digest;
    }

    public static void main(String[] args) {
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(post(Bench.opaque(15_000)));
    }
}
