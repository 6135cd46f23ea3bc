//go:build !race

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func TestEachQueryOfTheDashboardReturnsData(t *testing.T) {
	w := newWorld(t)
	op := w.operator()
	w.group("fine")
	w.group("broken", "Job/migrate")
	w.await("broken", "Ready=False")

	address, dir := localcluster.FreeAddress(), w.TempDir()
	w.must(os.WriteFile(filepath.Join(dir, "prometheus.yml"), fmt.Appendf(nil, `{global: {scrape_interval: 1s},
  scrape_configs: [{job_name: resourcegroup-operator, honor_labels: true, static_configs: [{targets: [%q]}]}]}`, strings.TrimPrefix(op.Metrics, "http://")), 0o600))
	server := exec.CommandContext(t.Context(), strings.TrimSpace(w.succeed("hack/tool.sh prometheus 2>/dev/null")), "--web.listen-address="+address)
	server.Dir = dir
	w.must(server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The context has killed it.

	variables := strings.NewReplacer("$namespace", w.ns, "$__rate_interval", "5m", "$__range", "1h")
	query := func(expression string) string {
		_, body := fetch("http://" + address + "/api/v1/query?query=" + url.QueryEscape(variables.Replace(expression)))
		return body
	}
	// A rate needs a sample from before the change.
	w.eventually(patience, func() string { return lacks(query("resourcegroup_ready"), `"broken"`) })
	w.job("migrate", "", localcluster.JobFailed)
	w.await("broken", "Stalled=True")

	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	w.must(json.Unmarshal([]byte(w.succeed("cat config/grafana/dashboard.json")), &dashboard))
	answers := map[string]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			w.eventually(patience, func() string {
				answer := query(target.Expr)
				answers[panel.Title] = answer
				return unless(strings.Contains(answer, `"value":[`) && !strings.Contains(answer, "NaN"), "%s: %s", panel.Title, answer)
			})
		}
	}
	if table := answers["Not ready, and why"]; !strings.Contains(table, `"name":"broken"`) || strings.Contains(table, "fine") {
		t.Errorf("the table has %s", table)
	}
}
