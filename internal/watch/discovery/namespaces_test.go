package discovery

import "testing"

func TestWhenToWatchTheWholeCluster(t *testing.T) {
	for why, c := range map[string]struct {
		needed, all       int
		wideAlready, want bool
	}{
		"a few, of however few":   {4, 4, false, false},
		"most of the cluster":     {14, 20, false, true},
		"a part of it":            {13, 20, false, false},
		"not enough to move back": {13, 20, true, true},
		"enough":                  {10, 20, true, false},
		"over the limit":          {101, 1000, false, true},
	} {
		if prefersClusterWide(c.needed, c.all, 100, c.wideAlready) != c.want {
			t.Errorf("%s: want %t", why, c.want)
		}
	}
}
