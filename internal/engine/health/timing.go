package health

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// Never is the FailAfter value with which a workload is Failed only if its own controller says so.
const Never time.Duration = -1

// maxTiming keeps sums of times far from overflowing.
const maxTiming = 365 * 24 * time.Hour

// Timing says how soon a workload's Pods decide its verdict.
type Timing struct {
	// FailAfter is how long a hopeless cause must last.
	FailAfter time.Duration
	// MinUptime is how long a container with no readiness probe must run.
	MinUptime time.Duration
}

// DefaultTiming applies unless a flag or an annotation overrides it.
func DefaultTiming() Timing { return Timing{FailAfter: 30 * time.Second, MinUptime: 10 * time.Second} }

// SetFailAfter takes a duration, or "never". On an error nothing changes.
func (t *Timing) SetFailAfter(value string) error {
	if strings.EqualFold(strings.TrimSpace(value), "never") {
		t.FailAfter = Never
		return nil
	}
	return setDuration(&t.FailAfter, value, ", or never")
}

// SetMinUptime takes a duration. On an error nothing changes.
func (t *Timing) SetMinUptime(value string) error { return setDuration(&t.MinUptime, value, "") }

func setDuration(into *time.Duration, value, orElse string) error {
	d, err := time.ParseDuration(strings.TrimSpace(value))
	if err != nil || d < 0 || d > maxTiming {
		return fmt.Errorf("use a duration of up to a year, such as 45s or 2m%s", orElse)
	}
	*into = d
	return nil
}

// WithOverrides returns the timing with the values of an object's annotations, which may be empty.
// A value that cannot be read changes nothing, and the error names it.
func (t Timing) WithOverrides(failAfter, minUptime string) (Timing, error) {
	err := cmp.Or(
		override(v1alpha1.AnnotationFailAfter, failAfter, t.SetFailAfter),
		override(v1alpha1.AnnotationMinUptime, minUptime, t.SetMinUptime),
	)
	return t, err
}

func override(annotation, value string, set func(string) error) error {
	if value == "" {
		return nil
	}
	if err := set(value); err != nil {
		return fmt.Errorf("the annotation %s is %q: %w", annotation, value, err)
	}
	return nil
}
