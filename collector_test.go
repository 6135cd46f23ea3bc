package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func currentGCPercent() uint64 {
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(percent)
	return percent[0].Value.Uint64()
}

func TestCollectorIsLenientOnlyAtTheStartAndOnASmallHeap(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	runtime.GC()
	tuneCollector(time.Now().Add(-time.Second))
	if got := currentGCPercent(); got != gcPercent {
		t.Errorf("after the start, GOGC is %d", got)
	}
	tuneCollector(time.Now().Add(time.Hour))
	if got := currentGCPercent(); got <= gcPercent {
		t.Errorf("at the start, GOGC is %d", got)
	}

	stores := make([]byte, startHeap)
	defer runtime.KeepAlive(stores)
	for giveUp := time.Now().Add(time.Minute); currentGCPercent() != gcPercent; runtime.GC() {
		if time.Now().After(giveUp) {
			t.Fatalf("with full stores, GOGC is %d", currentGCPercent())
		}
	}
}
