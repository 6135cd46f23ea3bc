package health

import (
	"cmp"
	"strconv"
	"strings"
)

// parseCountKey splits a key such as readyReplicas, numberAvailable or upToDateMachines into a state and a noun.
func parseCountKey(name words) (state, things string) {
	for _, word := range name {
		switch word {
		case "updated", "uptodate":
			state = "Updated"
		case "ready":
			state = cmp.Or(state, "Ready")
		case "available", "healthy":
			state = cmp.Or(state, "Available")
		case "replicas", "instances", "members", "nodes", "machines", "pods", "brokers", "servers":
			things = word
		case "replica", "instance", "member", "node", "machine", "pod":
			things = word + "s"
		case "number", "num", "count", "scheduled":
		default:
			return "", "" // The key counts something else, such as readyWorkerReplicas.
		}
	}
	return state, things
}

// wanted returns the desired number of things. things is "" if the key did not say what it counts.
func (s subject) wanted(things string) int64 {
	things = cmp.Or(things, "replicas")
	title := strings.ToUpper(things[:1]) + things[1:]
	if want, set := s.spec.Number(things); set && things == "replicas" {
		return want
	}
	return cmp.Or(s.status.Count("desired"+title), s.status.Count("expected"+title), s.status.Count("matched"+title),
		s.spec.Count(things), s.status.Count(things),
		s.status.Count("desiredNumberScheduled"), s.status.Count("size"), s.spec.Count("size"))
}

// replicas compares the counts that the status gives with the number wanted.
func (s subject) replicas() Verdict {
	short, countsServing := map[string]Verdict{}, false
	for _, f := range s.fields {
		state, things := parseCountKey(f.name)
		have, want, isCount := s.count(f.key, things)
		switch {
		case state == "" || !isCount:
			continue
		case state == "Updated":
			want = s.wantedUpdated(want)
		default:
			// In a pool, the replicas that are in use are no longer called ready.
			have += s.status.Count("allocatedReplicas") + s.status.Count("reservedReplicas")
			countsServing = true
		}
		if have < want {
			short[state] = TooFew(state, have, want)
		}
	}
	// A zero count is usually omitted, so infer it from the other counts.
	want, unavailable := s.wanted("replicas"), s.status.Count("unavailableReplicas")
	isDeclared := s.traits.CountsReady && len(s.status) > 0
	expectsCount := isDeclared || s.status["updatedReplicas"] != nil
	switch {
	case countsServing:
	case unavailable > 0:
		short["Available"] = TooFew("Available", max(want-unavailable, 0), want)
	case want > 0 && expectsCount && !s.reportsHealthy():
		short["Ready"] = TooFew("Ready", 0, want)
	}
	if s.isReady() {
		return short["Updated"] // The Ready condition decides how many must be up.
	}
	return cmp.Or(short["Updated"], short["Available"], short["Ready"])
}

// count reads a number, or a text such as "2/3".
func (s subject) count(key, things string) (have, want int64, isCount bool) {
	if number, isNumber := s.status.Number(key); isNumber {
		return number, s.wanted(things), true
	}
	part, whole, _ := strings.Cut(s.status.Text(key), "/")
	have, err := strconv.ParseInt(part, 10, 64)
	want, _ = strconv.ParseInt(whole, 10, 64)
	return have, want, err == nil
}

// wantedUpdated allows for a rollout that is meant to stop part of the way.
func (s subject) wantedUpdated(all int64) int64 {
	if expected, given := s.status.Number("expectedUpdatedReplicas"); given {
		return expected
	}
	strategy := s.spec.Child("updateStrategy")
	if updatesOnDelete(s.spec) {
		return 0
	}
	return all - cmp.Or(strategy.Count("partition"), strategy.Child("rollingUpdate").Count("partition"))
}
