package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

const (
	// statusRetries is how often status retries, a second apart, before it shows what it could not read.
	statusRetries = 3
	// These keep the requests of status -A from growing with the number of broken groups.
	clusterWideFrom, maxSources = 10, 10
	// maxAlwaysLive is the number of groups up to which each is judged by its live members, whatever the operator says.
	maxAlwaysLive = 10
)

// statusRun is one run of status.
type statusRun struct {
	*session
	all, watch, problems bool
}

// statusView is what status shows for one snapshot.
type statusView struct {
	reports []report.Report
	at      time.Time
	// hint suggests other targets if there are no groups, and empty says what a listing has not found.
	hint, empty string
}

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [TARGET...]",
		Short: "Show what works and what does not, and why",
		Long: "Show what works and what does not, and why. With no target, it shows the namespace's ResourceGroups.\n\n" + targetsHelp + `

It exits 0 whatever the verdicts are, and 1 on an error. NO_COLOR turns colour off.
With -w it shows no logs and no changes, and in a pipe it prints each new state under its time.
In a list of over 10 groups, it takes a running operator's word for one that is Ready with no warning.
With -A it takes that word too for kinds that you may not read, and for the sources of all but 10 groups.`,
		Example: `  kubectl rg status --workloads -A
  kubectl rg status helm/shop
  kubectl rg status kustomization/apps -n flux-system
  kubectl rg status -A --problems
  kubectl rg status shop --all -w`,
	}
	s := &statusRun{session: a.newSession(cmd)}
	cmd.Flags().BoolVar(&s.all, "all", false, "list healthy members too")
	cmd.Flags().BoolVar(&s.problems, "problems", false, "leave out what is ready and has no warning")
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "keep showing changes")
	s.addOperatorFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s.targets.args = args
		s.targets.listing = s.targets.none()
		if s.targets.allNamespaces {
			s.options.ClusterWideFrom, s.options.MaxSources = clusterWideFrom, maxSources
		}
		return s.run(cmd.Context())
	}
	return cmd
}

// run shows the latest view of each cluster, once all have one.
func (s *statusRun) run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mu sync.Mutex // guards views, shown and the output
	views, shown := make([]*statusView, max(len(s.contexts), 1)), (*string)(nil)
	err := s.inEachCluster(ctx, func(i int, cluster *session, err error) {
		update := func(view statusView) {
			mu.Lock()
			defer mu.Unlock()
			if views[i] = &view; slices.Contains(views, nil) {
				return
			}
			all := merge(views)
			if !s.watch || len(all.reports) > 0 && !slices.ContainsFunc(all.reports, isUsable) {
				stop(s.showOnce(all))
			} else if state := report.Fingerprint(all.reports); shown == nil || s.redraws() || state != *shown {
				if err := s.print(all, shown == nil); err != nil {
					stop(err)
				}
				shown = &state
			}
		}
		one := *s
		if one.session = cluster; err == nil {
			err = one.follow(ctx, update)
		}
		if err != nil && cluster.label == "" {
			stop(err)
		} else if err != nil {
			update(statusView{reports: cluster.unreachable(err)})
		}
	})
	return cmp.Or(err, context.Cause(ctx))
}

func merge(views []*statusView) (all statusView) {
	for _, view := range views {
		all.reports, all.at = append(all.reports, view.reports...), instant.Latest(all.at, view.at)
		all.hint, all.empty = cmp.Or(all.hint, view.hint), cmp.Or(all.empty, view.empty)
	}
	return all
}

func (s *statusRun) redraws() bool { return s.watch && s.output == "" && render.ScreenOf(s.Out).Live }

// follow passes on the view of one cluster, and with --watch each later one.
func (s *statusRun) follow(ctx context.Context, update func(statusView)) error {
	for first := true; ; first = false {
		view, snapshot, err := s.readWithRetries(ctx, first)
		if errors.Is(err, live.ErrNotRead) && (!first || s.watch && s.label != "") {
			view, err = statusView{reports: []report.Report{report.Unread(snapshot.TransientErr)}}, nil
		} else if errors.Is(err, live.ErrNotRead) {
			err = snapshot.TransientErr
		}
		if err != nil {
			fmt.Fprint(s.ErrOut, view.hint)
			return err
		}
		if !s.watch {
			s.addDetails(view.reports)
		}
		view.reports, view.at = s.labelled(view.reports), snapshot.Now
		if update(view); s.redraws() {
			snapshot.RecheckAt(snapshot.Now.Add(time.Second)) // Redraw to update the ages.
		}
		if !s.watch {
			return nil
		}
		if s.cluster.CloseUnread(snapshot); !s.cluster.Await(ctx, snapshot) {
			return nil
		}
	}
}

func isUsable(r report.Report) bool { return !r.Unusable }

// showOnce returns the exit code, or an error.
func (s *statusRun) showOnce(view statusView) (err error) {
	var code exit.Code
	if slices.ContainsFunc(view.reports, func(r report.Report) bool { return r.Unusable }) {
		code = exit.Failed
	}
	if view.reports = s.reportUnusable(view.reports); len(view.reports) > 0 || code == 0 {
		err = s.print(view, true)
	}
	return cmp.Or[error](err, code)
}

func (s *statusRun) readWithRetries(ctx context.Context, retry bool) (view statusView, snapshot *live.Snapshot, err error) {
	for end := time.Now().Add(statusRetries * time.Second); ; s.cluster.Await(ctx, snapshot) {
		snapshot = s.cluster.Read(ctx, func(snapshot *live.Snapshot) { view, err = s.read(snapshot) })
		if snapshot.TransientErr == nil || !retry || time.Now().After(end) {
			return view, snapshot, err
		}
	}
}

func (s *statusRun) read(snapshot *live.Snapshot) (view statusView, err error) {
	targets, err := s.targets.find(snapshot)
	if errors.Is(err, live.ErrNoCRD) || apierrors.IsForbidden(err) && s.targets.listing || err == nil && len(targets) == 0 {
		view.hint, view.empty = s.hint(snapshot), "No ResourceGroups found. `kubectl rg create --help` shows how to make one.\n"
	}
	if err != nil {
		return view, err
	}
	builder := s.builder(snapshot)
	builder.All = s.all
	if s.output.ForPeople() {
		// For people, a group that several others list is expanded only once.
		builder.Opened = sets.New[v1alpha1.ObjectRef]()
		for _, t := range targets {
			builder.Opened.Insert(t.ref)
		}
	}
	trustsOperator := len(targets) > maxAlwaysLive && snapshot.MayTrustOperator()
	for _, t := range targets {
		var group *live.Group
		s.requireObject(snapshot, &t)
		switch {
		case t.selected && t.missing != "":
			view.empty = "There are " + t.missing + ".\n"
			continue
		case !t.usable():
			view.reports = append(view.reports, s.targets.unusable(snapshot, t))
			continue
		// For groups that were selected and not named, trust a stored status that is healthy.
		case t.disabled() || trustsOperator && t.selected && t.stored != nil && isHealthy(t.stored):
			group = live.AsStored(t.stored)
		default:
			if group, err = t.judge(snapshot); err != nil {
				return view, err
			}
		}
		r := builder.Build(group, t.title)
		if r.Done && group.ReliesOnOperator() && !snapshot.OperatorHoldsLease() {
			withhold(&r, "there is no sign that the operator is running", s.options.OperatorNamespace)
		}
		view.reports = append(view.reports, r)
	}
	return view, nil
}

// requireObject marks an object that was named, and does not exist, as missing. A watch shows it as NotFound, since it may yet come.
func (s *statusRun) requireObject(snapshot *live.Snapshot, t *target) {
	if t.kind.Kind == "" || !t.kind.Watchable || s.watch {
		return
	}
	if exists, err := snapshot.Exists(t.kind, identity.Of(t.ref)); err == nil && !exists {
		t.missing = text.Join(" in namespace ", fmt.Sprintf("no %s %q", t.kind.Kind, t.ref.Name), t.ref.Namespace)
	}
}

func isHealthy(stored *v1alpha1.ResourceGroup) bool {
	state := rollup.OfSubgroup(stored)
	return state.Status == v1alpha1.Current && state.WarningReason == ""
}

func (s *statusRun) print(view statusView, first bool) error {
	reports, forPeople, at := slices.Clone(view.reports), s.output.ForPeople(), view.at
	options := render.Options{All: s.all, FoldHint: " (--all lists them)", Now: at}
	if forPeople && s.targets.selects() {
		slices.SortStableFunc(reports, report.Compare)
		options.Tally = render.Tally(reports)
	}
	if s.problems {
		reports = slices.DeleteFunc(reports, func(r report.Report) bool { return !r.NeedsAttention() })
	}
	screen := render.ScreenOf(s.Out)
	if s.watch && (!screen.Live || s.output != "") {
		options.Heading = at.UTC().Format(time.DateTime + " MST")
		for i := range reports {
			reports[i].Time = metav1.NewTime(at)
		}
	}
	drawn, err := render.Reports(s.output, screen, reports, options)
	switch {
	case len(view.reports) == 0 && s.output == "":
		drawn = view.empty + view.hint
	case len(reports) == 0 && forPeople && options.Tally == "":
		drawn = text.Join("\n", options.Heading, "No problems.\n")
	}
	if s.watch && s.output == "" {
		drawn = screen.Redraw(drawn, first)
	} else if !first && s.output != render.JSON {
		drawn = "---\n" + drawn
	}
	_, writeErr := io.WriteString(s.Out, drawn)
	return errors.Join(err, writeErr)
}
