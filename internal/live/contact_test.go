package live

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestTimeIsTheClustersWhereOursIsOff(t *testing.T) {
	for ahead, want := range map[time.Duration]time.Duration{0: 0, time.Second: 0, time.Hour: time.Hour, -time.Minute: -time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			var c contact
			response, err := c.wrap(dated(time.Now().Add(ahead))).RoundTrip(&http.Request{})
			if got := time.Until(c.now()).Truncate(time.Second / 2); errors.Join(err, response.Body.Close()) != nil || (got-want).Abs() > time.Second/2 {
				t.Errorf("with the server %s ahead: %s, %v", ahead, got, err)
			}
		})
	}
}

type dated time.Time

func (d dated) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{Header: http.Header{"Date": {time.Time(d).UTC().Format(http.TimeFormat)}}, Body: http.NoBody}, nil
}
