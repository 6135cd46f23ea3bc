package change

import (
	"testing"
	"time"
)

func TestUndoIsToldFromOtherChanges(t *testing.T) {
	const (
		plain    = `image: web, resources: {limits: {cpu: 500m}}`
		withMode = plain + `, env: [{name: MODE, value: fast}]`
		// The API server adds this to every revision.
		defaults = `, imagePullPolicy: Always`
	)
	for name, c := range map[string]struct {
		manifest, left, present string
		wentBack, want          bool
	}{
		"a new variable was undone":         {manifest: withMode, left: withMode, present: plain, wentBack: true, want: true},
		"its removal was undone":            {manifest: plain, left: plain, present: withMode, wentBack: true, want: true},
		"another command was undone":        {manifest: "command: [b]", left: "command: [b]", present: "command: [a]", wentBack: true, want: true},
		"the manifest itself goes back":     {manifest: plain, left: withMode, present: plain, wentBack: true},
		"and writes a quantity another way": {manifest: `image: web, resources: {limits: {cpu: 0.5}}`, left: "image: web", present: plain, wentBack: true},
		"and has a placeholder":             {manifest: plain + `, env: [{name: MODE, value: "${MODE}"}]`, left: plain, present: withMode, wentBack: true},
		"a controller has added a variable": {manifest: plain, left: plain, present: withMode},
	} {
		left, present := revision(t, 2, 0, container(c.left+defaults)), revision(t, 3, 0, container(c.present+defaults))
		if c.wentBack {
			left.created = present.created.Add(time.Minute)
		}
		asked := FingerprintOf(revision(t, 0, 0, container(c.manifest)).template)
		if got := IsUndone([]Revision{left, present}, asked); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
