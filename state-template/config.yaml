# `agentstate config` lists every setting.
format: 1
