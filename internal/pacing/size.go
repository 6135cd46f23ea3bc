package pacing

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// sizeRetry is how long a limit that was learnt from a refusal is kept. The
// server's limit may be raised, and the refusal may have been a proxy's.
const sizeRetry = 10 * time.Minute

// SizeLimit is the size that a group is kept under. Its zero value is what etcd takes by default.
type SizeLimit struct {
	bytes int
	until time.Time
}

// LowerSizeLimit is the limit after the server has refused a status: half as much.
func LowerSizeLimit(baseSize, statusSize int, now time.Time) SizeLimit {
	return SizeLimit{bytes: baseSize + statusSize/2, until: now.Add(sizeRetry)}
}

// At returns the limit at a time, and when it ends, if it does.
func (l SizeLimit) At(now time.Time) (bytes int, until time.Time) {
	if now.Before(l.until) {
		return l.bytes, l.until
	}
	return rollup.MaxSize, time.Time{}
}
