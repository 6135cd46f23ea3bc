package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// writes counts the status writes that some changes cause.
func (b *bench) writes(ctx context.Context) error {
	const namespace, flapsPerSecond = "writes", 50
	if err := errors.Join(b.create(ctx, widget(namespace, "a"), group(named(namespace, "g"), widgetRef(namespace, "a"))), b.setWidget(ctx, namespace, "a", true, 0)); err != nil {
		return err
	}
	operator, err := b.start()
	if err != nil {
		return err
	}
	defer func() { operator.stop() }()
	// count returns the writes of an action, and of the longest delay after it.
	count := func(want string, act func() error) (int, error) {
		if err := errors.Join(act(), b.awaitReady(ctx, namespace, want)); err != nil {
			return 0, err
		}
		time.Sleep(min(b.steady, 6*time.Second))
		writes, err := operator.statusWrites()
		return writes, errors.Join(err, b.awaitReady(ctx, namespace, want))
	}
	if _, err := count("1/1", func() error { return nil }); err != nil {
		return err
	}

	for _, c := range []struct {
		workload, want string
		act            func() error
	}{
		{fmt.Sprintf("Status writes for %d updates that do not change health", b.updates), "1/1", func() error {
			return each(b.updates, 1, func(i int) error { return b.setWidget(ctx, namespace, "a", true, i+1) })
		}},
		{"Status writes for a restart", "1/1", func() error {
			operator.stop()
			restarted, err := b.start()
			if err == nil {
				operator = restarted
			}
			return err
		}},
		{fmt.Sprintf("Status writes for %d health flaps in %d s", b.updates, b.updates/flapsPerSecond), "0/1", func() error {
			err := atRate(b.updates-1, flapsPerSecond, func(i int) error { return b.setWidget(ctx, namespace, "a", i%2 == 0, 0) })
			return errors.Join(err, b.setWidget(ctx, namespace, "a", false, 0))
		}},
	} {
		writes, err := count(c.want, c.act)
		if err != nil {
			return err
		}
		b.report(c.workload, "%d", writes)
	}
	return b.deleteGroups(ctx, namespace)
}
