package controllers

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
)

func TestOwnWriteStandsInUntilTheCacheHasCaughtUp(t *testing.T) {
	at := func(version string) *groups.Record {
		return &groups.Record{ResourceGroup: &v1alpha1.ResourceGroup{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}}}
	}
	for name, c := range map[string]struct {
		read, written, cached string
		standsIn              bool
	}{
		"the cache is behind":                  {"9", "10", "9", true},
		"it has only an earlier write of ours": {"10", "12", "9", true},
		"it has the write":                     {"9", "10", "10", false},
		"someone has written since":            {"9", "10", "11", false},
		"the server ignored the write":         {"9", "9", "9", true},
		"and then someone wrote":               {"9", "9", "10", false},
	} {
		state, written := newGroupState(""), at(c.written)
		state.wrote(at(c.read), written, time.Time{})
		if got := state.newest(at(c.cached)) == written; got != c.standsIn {
			t.Errorf("%s: the write stands in: %t", name, got)
		}
	}
}
