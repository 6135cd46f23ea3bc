package report

import (
	"cmp"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// captureLag is how long a captured log may still take to arrive.
const captureLag = time.Second

// LogFollower passes on the last tail lines of a log, and then each new one until the container ends.
type LogFollower = func(namespace, pod, container string, tail int64, each func(line string))

// containerRun is one run of a container. Under restartPolicy OnFailure, a Pod has several.
type containerRun struct {
	pod, container string
	started        int64
}

// latestRun returns the run that is under way in a Job or a Pod, or else the one that its cause is about.
func latestRun(m *member.Member) containerRun {
	if pod, running := m.Running(); running != nil {
		return containerRun{pod.Name, running.Name, running.Started().Unix()}
	}
	found := m.Cause()
	if found.Reason != v1alpha1.ReasonContainerFailed && !found.Location.OnlyInLog {
		return containerRun{}
	}
	return containerRun{found.Location.Name, found.Location.Container, found.LastAttempt.Unix()}
}

// isCoveredBy reports whether capturing an earlier run has captured this one. A run that has ended for good has no start time.
func (r containerRun) isCoveredBy(earlier containerRun) bool {
	return r.pod == earlier.pod && r.container == earlier.container && r.started <= earlier.started
}

type keptLog struct {
	run containerRun
	// complete is closed once log is set. That stays nil if no run has written anything.
	complete chan struct{}
	log      *Log
}

// await returns nil for a log that is empty, or is still being written.
func (k *keptLog) await() *Log {
	select {
	case <-k.complete:
		return k.log
	case <-time.After(captureLag):
		return nil
	}
}

// Capture reads the log of a Job's or a custom resource's container as soon as it has failed, since a TTL, a controller or Helm may remove its Pod.
func (l *Logs) Capture(reports []Report) {
	for r := range everyReport(reports) {
		earlier := l.kept[r.ObjectRef]
		if l.tail == 0 || r.run.container == "" || earlier != nil && r.run.isCoveredBy(earlier.run) {
			continue
		}
		hasCrashed := r.Reason == v1alpha1.ReasonContainerFailed || r.Reason == v1alpha1.ReasonCrashLoopBackOff
		isRunning := r.run.pod != r.location.Name || r.location.Previous
		hasRoom := earlier != nil || len(l.kept) < maxLogs
		switch {
		case r.isHook && l.Follow != nil:
			l.keep(*r, l.follow)
		case (r.isHook || r.isCustom || r.Kind == "Job") && hasCrashed && !isRunning && hasRoom:
			l.keep(*r, l.readOnce)
		}
	}
}

func (l *Logs) keep(r Report, read func(Report) *Log) {
	earlier, kept := l.kept[r.ObjectRef], &keptLog{run: r.run, complete: make(chan struct{})}
	l.kept[r.ObjectRef] = kept
	go func() {
		defer close(kept.complete)
		if log := read(r); len(log.Lines) > 0 {
			kept.log = log
		} else if earlier != nil {
			kept.log = earlier.await()
		}
	}()
}

// readOnce reads the log of the container that has failed, though another may still run.
func (l *Logs) readOnce(r Report) *Log {
	r.addLog(l.tail, l.read)
	return cmp.Or(r.Log, &Log{})
}

func (l *Logs) follow(r Report) *Log {
	var last []string
	l.Follow(r.locationNamespace, r.run.pod, r.run.container, maxTail, func(line string) {
		last = append(last, line)
		last = last[max(len(last)-int(l.tail)-searchedLines, 0):]
		if l.Echo != nil {
			l.Echo(r.ObjectRef, line)
		}
	})
	return newLog(r.run.pod, r.run.container, last, l.tail)
}

// Drain waits a moment for the last lines of the logs that are followed.
func (l *Logs) Drain() {
	late := time.After(captureLag)
	for _, kept := range l.kept {
		select {
		case <-kept.complete:
		case <-late:
			return
		}
	}
}
