package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// gcPercent trades some CPU for memory, since nearly all of the heap is long-lived stores.
	gcPercent = 20
	// At the start the stores are still empty, so by gcPercent alone the first listings would cause a hundred collections.
	// For startUp, the collector therefore lets the heap grow to startHeap.
	startUp, startHeap = 5 * time.Second, 8 << 20
)

// tuneCollector runs again after each collection, until the heap or the time has outgrown the start.
func tuneCollector(startEnds time.Time) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	// Go itself treats any smaller heap as one of 4 MiB.
	percent := int(100*startHeap/max(live[0].Value.Uint64(), 4<<20)) - 100
	if percent <= gcPercent || time.Now().After(startEnds) {
		debug.SetGCPercent(gcPercent)
		return
	}
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*int), tuneCollector, startEnds)
}
