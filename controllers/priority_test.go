package controllers

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func TestBusyAndWidelyWokenGroupsYieldToQuietOnes(t *testing.T) {
	var p prioritizer
	now, group := time.Unix(1e9, 0), types.NamespacedName{Name: "a"}
	quiet, shared := p.priority(group, 1, now), p.priority(types.NamespacedName{Name: "b"}, 1000, now)
	busy := p.priority(group, 1, now.Add(600*time.Millisecond))
	if rested := p.priority(group, 1, now.Add(2*time.Second)); quiet <= priorityGroup || priorityGroup <= shared || shared <= busy || rested != quiet {
		t.Errorf("quiet %d, shared %d, busy %d, rested %d", quiet, shared, busy, rested)
	}
}
