package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// statusRetries is how often status looks again, a second apart, before it shows what it could not read.
const statusRetries = 3

// statusRun is one run of status.
type statusRun struct {
	*session
	all, watch, problems bool
}

// picture is what one look gives to show.
type picture struct {
	reports []report.Report
	// hint says what else there is to look at, where there are no groups.
	hint string
}

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [TARGET...]",
		Short: "Show what works and what does not, and why",
		Long:  "Show what works and what does not, and why. With no target, it shows the namespace's ResourceGroups.\n\n" + targetsHelp,
		Example: `  kubectl rg status helm/shop
  kubectl rg status kustomization/apps -n flux-system
  kubectl rg status -A --problems
  kubectl rg status shop --all -w`,
	}
	s := &statusRun{session: a.newSession(cmd)}
	cmd.Flags().BoolVar(&s.all, "all", false, "list healthy members too")
	cmd.Flags().BoolVar(&s.problems, "problems", false, "leave out what is ready and has no warning")
	cmd.Flags().BoolVarP(&s.watch, "watch", "w", false, "keep showing changes")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s.targets.args = args
		s.targets.listing = s.targets.none()
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		if err := s.open(ctx); err != nil {
			return err
		}
		return s.show(ctx)
	}
	return cmd
}

func (s *statusRun) show(ctx context.Context) error {
	var shown string
	for first := true; ; first = false {
		now, snapshot, err := s.look(ctx, first)
		if errors.Is(err, live.ErrNotRead) && !first {
			now, err = picture{reports: []report.Report{report.Unread(snapshot.Trouble)}}, nil
		} else if errors.Is(err, live.ErrNotRead) {
			err = snapshot.Trouble
		}
		if err != nil {
			fmt.Fprint(s.ErrOut, now.hint)
			return err
		}
		if !s.watch {
			s.logs.Add(now.reports)
		}
		redraws := s.watch && s.output == "" && render.ScreenOf(s.Out).Live
		if state := report.Fingerprint(now.reports); first || redraws || state != shown {
			shown, err = state, s.print(now, snapshot.Now, first)
		}
		if redraws {
			snapshot.Expire(snapshot.Now.Add(time.Second)) // The ages move.
		}
		if err != nil || !s.watch || !s.cluster.Await(ctx, snapshot) {
			return err
		}
	}
}

func (s *statusRun) look(ctx context.Context, retry bool) (now picture, snapshot *live.Snapshot, err error) {
	for end := time.Now().Add(statusRetries * time.Second); ; s.cluster.Await(ctx, snapshot) {
		snapshot = s.cluster.Look(ctx, func(snapshot *live.Snapshot) { now, err = s.read(snapshot) })
		if snapshot.Trouble == nil || !retry || time.Now().After(end) {
			return now, snapshot, err
		}
	}
}

func (s *statusRun) read(snapshot *live.Snapshot) (now picture, err error) {
	targets, err := s.targets.find(snapshot)
	if errors.Is(err, live.ErrNoCRD) || apierrors.IsForbidden(err) && s.targets.listing || err == nil && len(targets) == 0 {
		now.hint = s.hint(snapshot)
	}
	if err != nil {
		return now, err
	}
	builder := s.builder(snapshot)
	builder.All = s.all
	if s.output.ForPeople() {
		// For people, a group that several others list is opened once.
		builder.Opened = sets.New[v1alpha1.ObjectRef]()
		for _, t := range targets {
			builder.Opened.Insert(t.ref)
		}
	}
	groups := make([]*live.Group, len(targets))
	for i, t := range targets {
		// Among many groups, the operator's word will do for those that are well.
		if t.disabled() || t.selected && isWell(t.stored) {
			groups[i] = live.AsStored(t.stored)
		} else if groups[i], err = t.judge(snapshot); err != nil {
			return now, err
		}
	}
	for i, group := range groups {
		now.reports = append(now.reports, builder.Build(group, targets[i].title))
	}
	return now, nil
}

func isWell(stored *v1alpha1.ResourceGroup) bool {
	state := rollup.OfSubgroup(stored)
	return state.Status == v1alpha1.Current && state.WarningReason == ""
}

func (s *statusRun) print(now picture, at time.Time, first bool) error {
	reports, forPeople := slices.Clone(now.reports), s.output.ForPeople()
	options := render.Options{All: s.all, FoldHint: " (--all lists them)", Now: at}
	if forPeople && s.targets.selects() {
		slices.SortStableFunc(reports, report.Compare)
		options.Tally = render.Tally(reports)
	}
	if s.problems {
		reports = slices.DeleteFunc(reports, func(r report.Report) bool { return !r.NeedsAttention() })
	}
	screen := render.ScreenOf(s.Out)
	drawn, err := render.Reports(s.output, screen, reports, options)
	switch {
	case len(now.reports) == 0 && s.output == "":
		drawn = "No ResourceGroups found. `kubectl rg create --help` shows how to make one.\n" + now.hint
	case len(reports) == 0 && forPeople && options.Tally == "":
		drawn = "No problems.\n"
	}
	if s.watch && s.output == "" {
		drawn = screen.Redraw(drawn, first)
	} else if !first && s.output != render.JSON {
		drawn = "---\n" + drawn
	}
	_, writeErr := io.WriteString(s.Out, drawn)
	return errors.Join(err, writeErr)
}
