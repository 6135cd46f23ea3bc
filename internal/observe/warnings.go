package observe

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/warning"
)

// warn gives members their warnings, which leave Ready alone.
func (w *walk) warn() {
	var application *warning.Application
	for i := range w.Members {
		m := &w.Members[i]
		switch _, err := w.settings.Timing.Amended(m.FailAfter, m.MinUptime); {
		case m.Basis == health.ByKstatus:
		case err != nil:
			m.Warning = &warning.Warning{Reason: v1alpha1.ReasonInvalidAnnotation, Message: err.Error()}
		case m.WarningReason != "":
			m.Warning = &warning.Warning{Reason: m.WarningReason, Message: m.WarningMessage}
		case m.Facts == nil || m.Status == v1alpha1.Terminating:
		case m.Facts.Wiring.LastRunInDoubt:
			m.Warning = warning.OfLastRun(m.Subject().Investigate(w.question(m)))
		case m.Facts.Wiring.NeedsOthers():
			if application == nil {
				application = w.application()
			}
			m.Warning = application.Check(m.Key.Namespace, m.Facts.Wiring)
		}
	}
}

func (w *walk) application() *warning.Application {
	application := warning.NewApplication(w)
	for i := range w.Members {
		m := &w.Members[i]
		switch {
		case m.Exists && m.Facts != nil:
			application.Add(m.Key, m.Facts.Wiring)
		case m.Exists:
			application.Add(m.Key, warning.Wiring{})
		}
		// A workload shows its template once it exists, and anything else may make Pods without one.
		if mayBeDependedOn(m) && m.Status != v1alpha1.Current && (m.Facts == nil || m.Facts.Wiring.Template == nil) {
			application.Unsettled = true
		}
		application.Syncing = application.Syncing || m.Syncing()
	}
	return application
}
