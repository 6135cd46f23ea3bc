package helmrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// uninstall runs Helm, and waits until the releases' members are gone. It runs Helm even after openErr, since an uninstall
// may be the way out of a release that cannot be read.
func (s *session) uninstall(ctx context.Context, openErr error) result {
	removal, watchErr := s.newRemoval(s.line.operands...), openErr
	if watchErr == nil {
		watchErr = removal.prepare(ctx)
	}
	if ctx.Err() != nil {
		return result{code: exit.Unknown, err: context.Cause(ctx)}
	}
	process, err := s.startChange(s.line.args)
	if err != nil {
		return result{code: exit.Unknown, err: err}
	}
	defer context.AfterFunc(ctx, process.cancel)()
	if watchErr != nil {
		return result{code: cmp.Or(process.code(), exit.Unknown), err: fmt.Errorf("cannot tell whether the release is gone: %w", watchErr)}
	}
	s.accompany(ctx, process, removal.look, never)
	return removal.conclude(ctx, process.code())
}

// removal follows some releases that are being uninstalled.
type removal struct {
	*session
	releases []v1alpha1.ObjectRef
	// remains has, for each release, what should go. reports are those of the latest snapshot.
	remains []await.Remains
	reports []report.Report
}

func (s *session) newRemoval(names ...string) *removal {
	r := &removal{session: s}
	for _, name := range names {
		r.releases, r.remains = append(r.releases, helm.Ref(s.namespace, name)), append(r.remains, await.Remains{})
	}
	return r
}

// prepare reads the members while the releases still list them.
func (r *removal) prepare(ctx context.Context) error {
	return r.readOnce(ctx, func(s *live.Snapshot) (await.State, error) {
		for i, release := range r.releases {
			group, err := judgeIfInstalled(s, release)
			switch {
			case err != nil:
				return await.State{}, err
			case group == nil:
			case group.Inventory.Unusable != nil && group.Inventory.State.Reason != v1alpha1.ReasonEmptyInventory:
				return await.State{}, group.Inventory.Unusable
			default:
				r.remains[i].AddMembers(group)
			}
		}
		return r.look(s)
	})
}

// judgeIfInstalled returns nil for a release that does not exist.
func judgeIfInstalled(s *live.Snapshot, release v1alpha1.ObjectRef) (*live.Group, error) {
	if records, err := historyOf(s, release); err != nil || len(records) == 0 {
		return nil, err
	}
	source, err := s.Source(release)
	if source == nil {
		return nil, err
	}
	return s.JudgeInventory(release, source)
}

// look is the goal of a wait for the members to go.
func (r *removal) look(s *live.Snapshot) (state await.State, _ error) {
	for i, release := range r.releases {
		var notes []string
		if r.line.value("cascade") != "orphan" && r.remains[i].AddPods(s) != nil {
			notes = []string{"You may not list Pods, so those of its workloads may still be running."}
		}
		left, err := r.remains[i].Judge(s, r.namespace)
		if err != nil {
			return state, err
		}
		builder := r.builder(s.Now)
		gone := builder.BuildDeletion(left, release, report.ReleaseTitle(release))
		gone.Notes = notes
		// Only a hook's failure is read from the release itself.
		if group, _ := judgeIfInstalled(s, release); group != nil {
			builder.AddFailedHooks(&gone, group)
			r.logs.Capture([]report.Report{builder.Build(group, "")})
		}
		state.Reports, state.Undecidable = append(state.Reports, gone), state.Undecidable || len(left.Forbidden) > 0
	}
	if !s.Complete() {
		return state, nil
	}
	r.reports = state.Reports
	if at := slices.IndexFunc(r.reports, func(gone report.Report) bool { return !gone.Done }); at >= 0 {
		r.progress.say(s, r.reports[at].Title()+": "+r.reports[at].Message)
	}
	return state, nil
}

func (r *removal) conclude(ctx context.Context, helmCode exit.Code) result {
	lasting := context.WithoutCancel(ctx)
	r.cluster.Refresh()
	if helmCode == exit.Passed {
		end, err := r.wait(r.look, r.line.timeout()).Run(ctx)
		if err != nil {
			return result{code: exit.Unknown, err: err}
		}
		return result{code: end.Code, sections: []section{r.show(lasting, end)}}
	}
	_ = r.readOnce(lasting, r.look) // The last reports will do.
	left := slices.DeleteFunc(r.reports, func(gone report.Report) bool { return gone.Done })
	if len(left) == 0 {
		return result{code: helmCode}
	}
	return result{code: helmCode, sections: []section{r.show(lasting, await.Ending{Heading: "Failed:", Reports: left, Code: helmCode})}}
}
