/* The least that is a preemptive scheduler: threads take turns at each tick. */
#ifndef SCHEDULER_H
#define SCHEDULER_H

/* main() goes on as one more thread. A thread's function must not return. */
void add_thread(void (*run)(void));
void start_scheduler(unsigned cycles_per_tick);

#endif
