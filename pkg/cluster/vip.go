package cluster

func (l *loader) completeVIP() {
	k := &l.Kubernetes
	if k.VIP.IsValid() && k.Endpoint == (Endpoint{}) {
		k.Endpoint = Endpoint{Host: k.VIP.String(), Port: APIServerPort}
	}
}

func (l *loader) checkVIP() {}
